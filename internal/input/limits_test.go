package input

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func TestDocumentsPastTheirLimits(t *testing.T) {
	_, err := ParseJSON("f", "["+strings.Repeat("0,", maxJSONValues)+"0]")
	require.ErrorContains(t, err, "more than 2000000 keys and values")
	_, err = ParseYAML("f", strings.Repeat("- a\n", maxYAMLEntries+1))
	require.ErrorContains(t, err, "f: the file holds more than 400000 entries")
	_, err = ParseYAML("f", strings.Repeat("  #\n#\n", maxYAMLEntries))
	require.ErrorContains(t, err, "f: the file holds more than 400000 entries")

	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("f", nil, 0o600))
	require.NoError(t, os.Truncate("f", MaxDocumentSize+1))
	_, err = ReadDocument("f")
	require.ErrorContains(t, err, "f: the file is larger than 32 MiB")
}

func TestDocumentsThatReferToEachOtherShareTheLimits(t *testing.T) {
	root, err := ParseYAML("a.yaml", "a: 1 "+strings.Repeat("#", maxYAMLEntries-3))
	require.NoError(t, err)
	_, err = root.Budget().ParseDocument("b.json", "[1, 2, 3, 4, 5, 6]")
	require.NoError(t, err)
	for _, file := range []string{"c.json", "c.yaml"} {
		_, err = root.Budget().ParseDocument(file, "[1, 2, 3, 4, 5, 6]")
		require.ErrorContains(t, err, file+": with the other files of its schema, it passes the limit")
	}

	aliases := "a: &a " + strings.Repeat("x", 1<<16) + "\nb: [" + strings.Repeat("*a, ", 100) + "]"
	root, err = ParseYAML("a.yaml", aliases)
	require.NoError(t, err)
	_, err = root.Budget().ParseDocument("b.yaml", aliases)
	require.ErrorContains(t, err, "aliases expand to more than 8 MiB")
}

func TestReadAllStopsAtItsLimit(t *testing.T) {
	const limit = 3 << 20
	whole := bytes.Repeat([]byte("0123456"), limit)
	for _, size := range []int{0, 1, 1<<20 - 1, 1 << 20, 1<<20 + 1, limit, limit + 1} {
		for _, expected := range []int{0, 10, min(size, limit)} {
			data, err := readAll(bytes.NewReader(whole[:size]), expected, limit)
			require.NoError(t, err)
			require.Equal(t, size > limit, data == nil, "%d bytes", size)
			require.True(t, data == nil || bytes.Equal(data, whole[:size]), "%d bytes", size)
		}
	}
	_, err := ReadAll("f", io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func TestGunzip(t *testing.T) {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := w.Write([]byte("text"))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	for _, given := range [][]byte{b.Bytes(), []byte("text")} {
		data, err := Gunzip("f", given)
		require.NoError(t, err)
		require.Equal(t, "text", string(data))
	}
	_, err = Gunzip("f", b.Bytes()[:b.Len()-1])
	require.ErrorContains(t, err, "f: the gzip data ends too early")
	b.Bytes()[b.Len()-5]++
	_, err = Gunzip("f", b.Bytes())
	require.ErrorContains(t, err, "f: the gzip data is damaged")
}
