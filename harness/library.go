package harness

import (
	"cmp"
	"context"

	"skilleval/datasets/skills"
)

// LoadLibrary reads the skills that c names. It returns nil if c names none, as when every case
// carries its own. With an error it may still return the skills that could be read.
func (c *Config) LoadLibrary(ctx context.Context) (*skills.Library, error) {
	switch ref, path, git := skills.GitRef(c.Skills); {
	case c.Library != nil:
		return c.Library, c.Library.Check()
	case c.Skills == "":
		return nil, nil
	case git:
		return skills.LoadGit(ctx, ref, cmp.Or(path, c.skillsHome, "."))
	}
	return skills.Load(c.Skills)
}
