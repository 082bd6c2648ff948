package reports

import (
	"strconv"
	"strings"

	"skilleval/reports/runfile"
)

// SettingChange is a setting that differs between the runs.
type SettingChange struct {
	Name      string `json:"name"`
	Base      string `json:"base"`
	Candidate string `json:"candidate"`
}

// SystemPrompt is the name of the SettingChange that holds the two system prompts.
const SystemPrompt = "system prompt"

// ChangedSettings names the settings that differ between two headers.
func ChangedSettings(a, b runfile.Header) (names []string) {
	for _, change := range SettingChanges(&runfile.Run{Header: a}, &runfile.Run{Header: b}) {
		names = append(names, change.Name)
	}
	return names
}

// SettingChanges lists the settings that differ between two runs.
func SettingChanges(base, candidate *runfile.Run) []SettingChange {
	describe := func(r *runfile.Run) [][2]string {
		s, temperature := r.Settings, ""
		if s.Temperature != nil {
			temperature = strconv.FormatFloat(*s.Temperature, 'g', -1, 64)
		}
		count := func(n int) string { return strings.TrimLeft(strconv.Itoa(n), "0") }
		return [][2]string{
			{"model", s.Model}, {"model id", s.ModelID}, {"served model", strings.Join(r.ServedModels(), ", ")}, {"api", s.API}, {"mode", s.Mode},
			{"host", s.Host}, {"agent", s.Agent}, {SystemPrompt, s.System}, {"temperature", temperature},
			{"max tokens", count(s.MaxTokens)}, {"max turns", count(s.MaxTurns)}, {"top-k", count(s.TopK)},
			{"retriever", s.Retriever}, {"embeddings", s.Embeddings}, {"only", s.Only}, {"extra request fields", s.Extra},
			{"judge", s.Judge}, {"executed skills", strings.Join(s.Executed, ", ")},
		}
	}
	changes, was := []SettingChange{}, describe(base)
	for i, is := range describe(candidate) {
		if is[1] != was[i][1] && (is[0] != "served model" || is[1] != "" && was[i][1] != "") {
			changes = append(changes, SettingChange{is[0], was[i][1], is[1]})
		}
	}
	return changes
}
