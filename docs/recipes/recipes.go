// Package recipes embeds the CI recipe that `skilleval init` can write.
package recipes

import _ "embed"

// Nightly is a GitHub workflow that gates the skills every night.
//
//go:embed nightly.yml
var Nightly string
