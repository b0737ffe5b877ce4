package catalog

import (
	"context"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	icebergio "github.com/apache/iceberg-go/io"
)

// pathAsURL spells a local path for a library that parses it as a URL. All of it is escaped, so that a
// drive is not taken for a scheme or a host, nor # for the path's end.
func pathAsURL(path string) string { return strings.ReplaceAll(url.PathEscape(path), ":", "%3A") }

// registerDrives has iceberg-go, which takes the C of C:/lake for a scheme, look for such files on the disk.
var registerDrives = sync.OnceFunc(func() {
	taken := icebergio.GetRegisteredSchemes()
	for letter := 'a'; letter <= 'z'; letter++ {
		if drive := string(letter); filepath.VolumeName(drive+":") != "" && !slices.Contains(taken, drive) {
			icebergio.Register(drive, func(context.Context, *url.URL, map[string]string) (icebergio.IO, error) {
				return icebergio.LocalFS{}, nil
			})
		}
	}
})
