package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"lakeplan/internal/input"
	"lakeplan/lakeschema"
)

type namedPath struct {
	what string
	pos  lakeschema.Position
}

// path locates a file or folder, and notes where it is named.
func (p *parser) path(n *input.Node, what string) string {
	path, c := locate(p.dir, n.Name()), p.config
	if _, known := c.paths[filepath.Clean(path)]; path != "" && !known {
		if c.paths == nil {
			c.paths = map[string]namedPath{}
		}
		c.paths[filepath.Clean(path)] = namedPath{what, n.Pos}
	}
	return path
}

// Cite places an error at the config's line, if it says that a path which the config names does not
// exist. Any other is returned as it is.
func (c *Config) Cite(err error) error {
	bad, worded := errors.AsType[*lakeschema.InputError](err)
	if !worded || !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	named, known := c.paths[filepath.Clean(bad.Pos.File)]
	if !known {
		return err
	}
	return &lakeschema.InputError{Pos: named.pos, Problem: fmt.Sprintf("cannot read the %s %s: %s", named.what, bad.Pos.File, bad.Problem), Remedy: bad.Remedy}
}
