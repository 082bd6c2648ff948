package datasets

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"skilleval/datasets/source"
)

// chineseColumns are the usual Chinese headings for our keys.
var chineseColumns = map[string]string{
	"编号": "id", "请求": "request", "问题": "request", "技能": "skill", "工具": "skill", "参数": "args", "标签": "tags", "备注": "note",
}

func columnKey(heading string) string {
	key := strings.Join(strings.Fields(strings.ReplaceAll(strings.ToLower(heading), "-", " ")), "_")
	for _, aliases := range []map[string]string{keyAliases, chineseColumns} {
		if ours, ok := aliases[key]; ok {
			return ours
		}
	}
	return key
}

// findHeader finds the separator and the header row, which title rows may precede.
func findHeader(text string) (*csv.Reader, []string) {
	const maxTitleRows = 20
	for _, separator := range ",;\t|" {
		rows := csv.NewReader(strings.NewReader(text))
		rows.Comma, rows.FieldsPerRecord, rows.TrimLeadingSpace = separator, -1, separator != '\t'
		for range maxTitleRows {
			row, err := rows.Read()
			if errors.Is(err, io.EOF) {
				break
			}
			for i := range row {
				row[i] = columnKey(row[i])
			}
			if slices.Contains(row, "request") && slices.ContainsFunc(row, func(key string) bool { return key == "skill" || key == "calls" || key == "never" }) {
				return rows, row
			}
		}
	}
	return nil, nil
}

// spreadsheet reads CSV with one case a row.
func (r *reader) spreadsheet(text string) {
	rows, header := findHeader(text)
	if rows == nil {
		r.problems.Add(source.Pos{File: r.file, Line: 1}, "no header row with the columns request and skill (or Query and Tool)")
		return
	}
	headerLine, _ := rows.FieldPos(0)
	before := len(r.problems)
	for i, key := range header {
		pos := source.Pos{File: r.file, Line: headerLine}
		known, hint := slices.Contains(CaseKeys, key), source.Suggest(key, CaseKeys)
		switch {
		case key == "":
		case known && slices.Index(header, key) < i:
			r.problems.Add(pos, "two columns hold %s", key)
		// Sheets have columns of their own, but one that is nearly ours is a slip.
		case !known && hint != "":
			r.problems.Add(pos, "unknown column %q%s", key, hint)
		case !known && r.Warn != nil:
			r.Warn(fmt.Sprintf("%s: the column %q is not read, as it is no key of a case", pos, key))
		}
	}
	if len(r.problems) > before {
		return
	}
	for {
		row, err := rows.Read()
		if parse, ok := errors.AsType[*csv.ParseError](err); ok {
			r.problems.Add(source.Pos{File: r.file, Line: parse.StartLine}, `%v; put the cell in quotes and double each " inside it`, parse.Err)
			continue
		} else if err != nil {
			return
		}
		line, _ := rows.FieldPos(0)
		r.row(header, row, line)
	}
}

func (r *reader) row(header, row []string, line int) {
	n := &source.Node{Kind: source.Object, Line: line}
	headings := 0
	for i, cell := range row {
		if cell = strings.TrimSpace(cell); cell == "" {
			continue
		}
		if i >= len(header) || header[i] == "" {
			r.fail(n, "the cell %q is under no heading; put a cell that holds the separator in quotes", cell)
			return
		}
		if !slices.Contains(CaseKeys, header[i]) {
			continue
		}
		if len(cell) < 20 && columnKey(cell) == header[i] {
			headings++
		}
		value, err := cellValue(header[i], cell)
		if err != nil {
			r.fail(n, "%s: %s", header[i], source.AsProblem("", err).Message)
			return
		}
		placeAt(value, line)
		n.Set(header[i], value)
	}
	// Files that were joined repeat their header.
	if len(n.Items) > headings {
		r.testCase(n)
	}
}

func cellValue(key, cell string) (*source.Node, error) {
	switch key {
	case "id", "request", "note", "date":
		return source.Text(cell), nil
	case "answer", "rubrics":
		if !strings.HasPrefix(cell, "{") && !strings.HasPrefix(cell, "[") {
			return source.Text(cell), nil
		}
	case "skill", "tags", "allow", "never":
		if !strings.HasPrefix(cell, "[") {
			list := &source.Node{Kind: source.List}
			for _, name := range strings.FieldsFunc(cell, func(c rune) bool { return strings.ContainsRune(",;|，；、", c) }) {
				list.Items = append(list.Items, source.Text(name))
			}
			return list, nil
		}
	}
	if n, err := source.ParseJSON(cell); err == nil {
		return n, nil
	}
	if strings.HasPrefix(cell, "{“") {
		return nil, errors.New("the JSON has curly quotes; use straight ones")
	}
	docs, err := source.ParseYAML(cell)
	if err != nil || len(docs) == 0 {
		return &source.Node{}, err
	}
	return docs[0], nil
}

func placeAt(n *source.Node, line int) {
	n.Line = line
	for _, item := range n.Items {
		placeAt(item, line)
	}
}
