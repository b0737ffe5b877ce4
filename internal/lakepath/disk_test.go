package lakepath_test

import (
	"io/fs"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"lakeplan/internal/lakepath"
)

const onWindows = runtime.GOOS == "windows"

func TestRooted(t *testing.T) {
	for path, want := range map[string]bool{
		"": false, "a/b": false, `..\a`: false, "/a": true, `\a`: onWindows, `C:\a`: onWindows, "C:a": onWindows, `\\host\share`: onWindows,
	} {
		assert.Equal(t, want, lakepath.Rooted(path), path)
	}
}

func TestFileURLsOfADrive(t *testing.T) {
	for location, elsewhere := range map[string]string{"file:/C:/a b": "/C:/a b", "file:///C:/a b": "/C:/a b", "file://C:/a b": ""} {
		want := elsewhere
		if onWindows {
			want = "C:/a b"
		}
		path, _ := lakepath.LocalPath(location)
		assert.Equal(t, want, filepath.ToSlash(path), location)
	}
}

func TestKindsOfEntry(t *testing.T) {
	for mode, want := range map[fs.FileMode]struct{ file, link bool }{
		0o644: {true, false}, fs.ModeIrregular: {true, true}, fs.ModeSymlink: {false, true},
		fs.ModeDir: {}, fs.ModeNamedPipe: {}, fs.ModeDir | fs.ModeIrregular: {false, true},
	} {
		assert.Equal(t, want.file, lakepath.IsFile(mode), mode)
		assert.Equal(t, want.link, lakepath.MayBeLink(mode), mode)
	}
}
