package datasets

import _ "embed"

// CaseSchema is a JSON Schema of a case file, for editors.
//
//go:embed cases.schema.json
var CaseSchema []byte
