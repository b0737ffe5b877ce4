package registry_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"lakeplan/lakeschema/registry"
	"lakeplan/lakeschema/source"
)

func ExampleNew() {
	// This stands in for a registry with one subject.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		const avro = `{"type": "record", "name": "Order", "fields": [{"name": "id", "type": "long"}]}`
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"subject": "orders-value", "version": 3, "id": 7, "schema": %q}`, avro)
	}))
	defer server.Close()

	registries := registry.New(map[string]source.Definition{"prod": registry.Properties{"url": server.URL}}, ".")
	opts := source.Options{Services: map[string]source.Service{registry.Scheme: registries}}
	table, err := source.Open(context.Background(), "registry:prod/orders-value", opts)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(table.Pos.File, table.Fields[0].Name, table.Fields[0].Type)
	// Output: registry:prod/orders-value@3 id long
}
