package datafile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	parquetschema "lakeplan/internal/format/parquet"
)

const magic = "PAR1"

func readFooter(source io.ReaderAt, size int64) (*metadata.FileMetaData, error) {
	read := func(length int64) ([]byte, error) {
		tail := make([]byte, length)
		_, err := io.ReadFull(io.NewSectionReader(source, size-length, length), tail)
		return tail, err
	}
	if size < 12 {
		return nil, errors.New("it is too short to be a Parquet file")
	}
	tail, err := read(min(size, 64<<10))
	if err != nil {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(tail[len(tail)-8:])) + 8
	switch ending := string(tail[len(tail)-4:]); {
	case ending == "PARE":
		return nil, errEncrypted
	case ending != magic || length > size:
		return nil, errors.New("it does not end as a Parquet file does")
	case length-8 > parquetschema.MaxFooterBytes:
		return nil, fmt.Errorf("its footer is larger than %d MiB", parquetschema.MaxFooterBytes>>20)
	case length > int64(len(tail)):
		if tail, err = read(length); err != nil {
			return nil, err
		}
	}
	encoded := tail[int64(len(tail))-length : len(tail)-8]
	if err := parquetschema.CheckBounds(encoded); err != nil {
		return nil, fmt.Errorf("its footer cannot be read: %w", err)
	}
	footer, err := metadata.NewFileMetaData(encoded, nil)
	if err != nil {
		return nil, err
	}
	if footer.IsSetEncryptionAlgorithm() {
		return nil, errEncrypted
	}
	footer.SetSourceFileSize(size)
	return footer, nil
}

var errEncrypted = errors.New("it is encrypted, so only Spark or Trino can read it")

// plainFooter returns a footer under which pqarrow gives bare values: no extension types, nothing
// from a stored Arrow schema, and INT96 as its 12 bytes, since nanoseconds reach only to 2262.
func plainFooter(footer *metadata.FileMetaData) (*metadata.FileMetaData, error) {
	plain, inner := *footer, *footer.FileMetaData
	inner.KeyValueMetadata, inner.Schema = nil, slices.Clone(inner.Schema)
	for i, original := range inner.Schema {
		element := *original
		inner.Schema[i] = &element
		if l := element.LogicalType; l != nil && (l.IsSetVARIANT() || l.IsSetUUID() || l.IsSetGEOMETRY() || l.IsSetGEOGRAPHY()) {
			element.LogicalType = nil
		}
		if element.Type != nil && parquet.Type(*element.Type) == parquet.Types.Int96 {
			element.Type, element.TypeLength = new(*element.Type), new(int32(parquet.Int96SizeBytes))
			assign(element.Type, parquet.Types.FixedLenByteArray)
		}
	}
	root, err := schema.FromParquet(inner.Schema)
	if err != nil {
		return nil, err
	}
	plain.FileMetaData, plain.Schema = &inner, schema.NewSchema(root.(*schema.GroupNode))
	return &plain, nil
}

// assign sets a value whose type arrow-go does not export.
func assign[T ~int32 | ~int64](to *T, value parquet.Type) { *to = T(value) }
