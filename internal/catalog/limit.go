package catalog

import (
	"fmt"
	"io"
)

// maxAnswer bounds one answer of Glue or a Hive Metastore, as Thrift's own default does a message.
const maxAnswer = 100 << 20

// boundedAnswer fails once it has given more than maxAnswer bytes.
type boundedAnswer struct {
	io.ReadCloser
	catalog *catalog
	given   int
}

func (a *boundedAnswer) Read(into []byte) (int, error) {
	n, err := a.ReadCloser.Read(into)
	if a.given += n; a.given > maxAnswer {
		return 0, &fault{problem: fmt.Sprintf("%s sent more than %d MiB", a.catalog, maxAnswer>>20), remedy: "name the table by its location"}
	}
	return n, err
}
