// Command schemas reads every schema file or table in a folder through package source, as a Go program
// would, and prints how many files and fields it found.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"lakeplan/lakeschema"
	"lakeplan/lakeschema/source"
)

func main() {
	files, err := filepath.Glob(filepath.Join(os.Args[1], "*"))
	if err != nil {
		log.Fatal(err)
	}
	// All are kept, so that the peak of memory counts them.
	tables := make([]*lakeschema.Table, len(files))
	var fields atomic.Int64
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		group.Go(func() (err error) {
			if tables[i], err = source.Open(context.Background(), file, source.Options{}); err == nil {
				for range lakeschema.Walk(tables[i].Fields) {
					fields.Add(1)
				}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("read %d files, %d fields\n", len(tables), fields.Load())
}
