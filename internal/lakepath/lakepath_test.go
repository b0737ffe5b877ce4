package lakepath_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lakeplan/internal/lakepath"
)

func TestRedact(t *testing.T) {
	for location, want := range map[string]string{
		"s3://bucket/a@b/c:d": "",
		"/tmp/a?b=c":          "",
		"s3://bucket/why?":    "",
		"abfss://lake@account.dfs.core.windows.net/t":     "",
		"s3n://KEY:SEC/RET@bucket/t":                      "s3n://bucket/t",
		"https://token@host/t":                            "https://host/t",
		"https://host:9000/t?X-Amz-Signature=a/b":         "https://host:9000/t",
		"https://host?sig=a@b":                            "https://host",
		"abfss://lake@a.dfs.core.windows.net/t?sv=1&sig=": "abfss://lake@a.dfs.core.windows.net/t",
		"wasbs://lake:KEY@a.blob.core.windows.net/t":      "wasbs://a.blob.core.windows.net/t",
	} {
		if want == "" {
			want = location
		}
		require.Equal(t, want, lakepath.Redact(location))
	}
}

func TestLocations(t *testing.T) {
	for location, want := range map[string]string{
		"a/b": "a/b", "file:/a/b/": "/a/b", "file:///a/%20": "/a/%20", "c://x": "c://x", "file://host/a": "", "s3://b/k": "",
		"file://localhost/a": "/a", "file://localhosts/a": "",
	} {
		path, local := lakepath.LocalPath(location)
		require.Equal(t, want != "", local, location)
		if local {
			require.Equal(t, want, filepath.ToSlash(path))
		}
	}
	require.Equal(t, "s3://b/t/x/y", lakepath.Join("s3://b/t/", "x", "y"))
	for location, want := range map[string][2]string{"s3://b/t/x/": {"s3://b/t", "x"}, "s3://b/t": {"s3://b", "t"}, "s3://b/": {"s3://b", ""}} {
		dir, name := lakepath.Split(location)
		require.Equal(t, want, [2]string{dir, name})
	}
}
