package embedded

import (
	"testing"

	"github.com/stretchr/testify/require"

	"lakeplan/internal/laketest"
	"lakeplan/internal/plain"
)

// FuzzPartitionFolder reads a folder's name as each type. A text must come back from the name that is made of it.
func FuzzPartitionFolder(f *testing.F) {
	for _, seed := range []string{"a b/ü%", "%2", "%41", "2024-02-29 10%3A00%3A00", "-1.25", plain.NullValue} {
		f.Add(seed)
	}
	fields := laketest.Fields(f, "s string, b boolean, i int, x double, d decimal(9,2), day date, ts timestamp, tz timestamptz, raw binary")
	f.Fuzz(func(t *testing.T, text string) {
		require.Equal(t, text, plain.Unescape(escape(text)))
		require.NotContains(t, escape(text), "/")
		for _, field := range fields {
			if value, err := folderValue(field.Name+"="+text+"/part.parquet", field); err == nil {
				require.Equal(t, 1, value.Len())
			}
		}
	})
}
