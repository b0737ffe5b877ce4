package gather_test

import (
	"fmt"
	"strings"
	"testing"

	"lakeplan/internal/tablename"
	"lakeplan/lakeschema"
	"lakeplan/lineage"
	"lakeplan/lineage/internal/gather"
)

func spell(matches []gather.Match) string {
	var parts []string
	for _, m := range matches {
		parts = append(parts, fmt.Sprintf("%s %s", []string{"maybe", "likely", "certain"}[m.Certainty], m.Target.Name))
	}
	return strings.Join(parts, ", ")
}

func TestByName(t *testing.T) {
	targets := gather.NewTargets([]lineage.Target{
		{Name: "lake.shop.orders", Aliases: []string{"legacy.bestellungen"}},
		{Name: "shop.`order items`"},
		{Name: "prod.crm.users"}, {Name: "dev.crm.users"},
		{Name: "events"},
	})
	for name, want := range map[string]string{
		"lake.shop.orders":          "certain lake.shop.orders",
		"SHOP.Orders":               "certain lake.shop.orders",
		`"lake"."shop"."ORDERS"`:    "certain lake.shop.orders",
		"`shop`.`orders`":           "certain lake.shop.orders",
		"`lake.shop.orders`":        "certain lake.shop.orders",
		"`lake.shop`.orders":        "certain lake.shop.orders",
		"[shop].[orders]":           "certain lake.shop.orders",
		"shop . orders":             "certain lake.shop.orders",
		"hive.legacy.bestellungen":  "certain lake.shop.orders",
		"orders":                    "likely lake.shop.orders",
		"spark_catalog.shop.orders": "maybe lake.shop.orders",
		"archive.orders":            "",
		"shop.orders_v2":            "",
		`lake.shop."Order Items"`:   "certain shop.`order items`",
		"prod.crm.users":            "certain prod.crm.users",
		"crm.users":                 "maybe prod.crm.users, maybe dev.crm.users",
		"glue.crm.users":            "maybe prod.crm.users, maybe dev.crm.users",
		"web.events":                "likely events",
		"":                          "",
	} {
		if got := spell(targets.ByName(tablename.Split(name))); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestByLocation(t *testing.T) {
	targets := gather.NewTargets([]lineage.Target{
		{Name: "shop.orders", Location: "s3://lake/wh/shop/orders/"},
		{Name: "shop.items", Location: "file:/data/my items", Aliases: []string{"hdfs://nn:8020/items"}},
		{Name: "crm.users"},
		{Name: "shop.returns", Location: "s3://other/r", Aliases: []string{`C:\Lake\Back`}},
	})
	for location, want := range map[string]string{
		"s3a://LAKE/wh/shop/orders":                 "certain shop.orders",
		"s3://lake/wh//shop/orders/day=1/f.parquet": "certain shop.orders",
		"s3://lake/wh/shop/orders/*/*.parquet":      "certain shop.orders",
		"s3://lake/wh/shop/orders_v2":               "",
		"s3://lake/wh/archive/orders":               "",
		"s3://lake/wh":                              "maybe shop.orders",
		"s3://lake/wh/*/ord*/data":                  "maybe shop.orders",
		"s3://lake/wh/shop/{a,orders}":              "maybe shop.orders",
		"s3://lake/wh/*/returns":                    "",
		"dbfs:/mnt/wh/Shop.db/orders/day=1":         "maybe shop.orders",
		"file:///data/my%20items":                   "certain shop.items",
		"/data/my items":                            "certain shop.items",
		"hdfs://nn/items":                           "certain shop.items",
		"hdfs://standby/items/day=1":                "maybe shop.items",
		"file:///c:/lake/back/day=1":                "certain shop.returns",
		"gs://anywhere/users":                       "maybe crm.users",
		"":                                          "",
	} {
		if got := spell(targets.ByLocation(location)); got != want {
			t.Errorf("%s: got %q, want %q", location, got, want)
		}
	}
}

func TestTargetOfKeepsTheDesiredName(t *testing.T) {
	target := lineage.TargetOf(&lakeschema.Table{Name: "copy.orders"}, &lakeschema.Table{Name: "shop.orders"})
	if got := spell(gather.NewTargets([]lineage.Target{target}).ByName(tablename.Split("shop.orders"))); got != "certain copy.orders" {
		t.Errorf("got %q", got)
	}
}

func TestHudiTableHasAllItsNames(t *testing.T) {
	for format, want := range map[string]string{"hudi": "certain shop.orders_rt", "iceberg": ""} {
		targets := gather.NewTargets([]lineage.Target{lineage.TargetOf(&lakeschema.Table{Name: "shop.orders_rt", Format: format}, nil)})
		for _, name := range []string{"shop.orders", "shop.orders_ro"} {
			if got := spell(targets.ByName(tablename.Split(name))); got != want {
				t.Errorf("%s, %s: got %q, want %q", format, name, got, want)
			}
		}
	}
}
