package connect_test

import (
	"context"
	"fmt"
	"log"

	"lakeplan/lakeschema/connect"
	"lakeplan/lakeschema/registry"
	"lakeplan/lakeschema/source"
)

func ExampleAll() {
	opts := connect.All(source.Settings{
		Catalogs: map[string]source.Definition{"demo": registry.Properties{"type": "hadoop", "warehouse": "warehouse"}},
		Dir:      "../../testdata/demo",
	})
	table, err := source.Open(context.Background(), "catalog:demo/shop.orders", opts)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(table.Name, table.Format)
	// Output: shop.orders iceberg
}
