package lakepath

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Rooted reports whether a local path starts at a root or names a drive, and so cannot be joined to a
// folder. On Windows, \x and C:x do, and yet are not absolute.
func Rooted(path string) bool {
	return filepath.VolumeName(path) != "" || path != "" && os.IsPathSeparator(path[0])
}

// IsFile reports whether something holds stored content, as a pipe or a device does not. Windows
// calls a file irregular if a service such as OneDrive keeps it.
func IsFile(mode fs.FileMode) bool { return mode.Type()&^fs.ModeIrregular == 0 }

// MayBeLink reports whether a folder's entry must be followed to learn what it is. On Windows, a
// junction or a mounted volume is irregular, and neither a folder nor a symbolic link.
func MayBeLink(mode fs.FileMode) bool { return mode&(fs.ModeSymlink|fs.ModeIrregular) != 0 }
