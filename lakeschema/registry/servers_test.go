package registry_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/genproto/googleapis/type/money"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"

	"lakeplan/internal/laketest"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/registry"
	"lakeplan/lakeschema/source"
)

// The scenarios here run against the stand-in, and against real servers in engines_test.go.

type object = map[string]any

// server is a registry that is known as main.
type server struct {
	*testing.T
	*registry.Service
	properties registry.Properties
}

func serverAt(t *testing.T, properties registry.Properties) server {
	if properties["timeout"] == "" {
		properties["timeout"] = "5m"
	}
	return server{t, registry.New(map[string]source.Definition{"main": properties}, ""), properties}
}

func (s server) post(path string, body object) (id int) {
	s.Helper()
	data, err := json.Marshal(body)
	require.NoError(s, err)
	request, err := http.NewRequestWithContext(s.Context(), http.MethodPost, s.properties["url"]+path, bytes.NewReader(data))
	require.NoError(s, err)
	request.Header.Set("Content-Type", "application/json")
	if token := s.properties["token"]; token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(s, err)
	defer response.Body.Close()
	data, err = io.ReadAll(response.Body)
	require.NoError(s, err)
	assert.Less(s, response.StatusCode, 300, "%s: %s", path, data)
	var answer struct{ ID int }
	_ = json.Unmarshal(data, &answer) // only Confluent's has one
	return answer.ID
}

// register takes references as NAME=SUBJECT, each to version 1.
func (s server) register(subject, kind, schema string, references ...string) (id int) {
	s.Helper()
	list := []object{}
	for _, r := range references {
		name, target, _ := strings.Cut(r, "=")
		list = append(list, object{"name": name, "subject": target, "version": 1})
	}
	return s.post("/subjects/"+url.PathEscape(subject)+"/versions", object{"schemaType": kind, "schema": schema, "references": list})
}

func (s server) upload(topic, kind, schema string, properties object) {
	s.Helper()
	s.post("/admin/v2/schemas/public/default/"+topic+"/schema", object{"type": kind, "schema": schema, "properties": properties})
}

func (s server) open(name string) (*lakeschema.Table, error) {
	return source.Open(s.Context(), "registry:main/"+name, source.Options{Services: map[string]source.Service{registry.Scheme: s.Service}})
}

// has compares the type of each leaf, with a ! after each that is required.
func (s server) has(name, want string) *lakeschema.Table {
	s.Helper()
	t, err := s.open(name)
	if !assert.NoError(s, err, name) {
		return &lakeschema.Table{}
	}
	assert.Equal(s, want, leaves(t), name)
	return t
}

func leaves(t *lakeschema.Table) string {
	var all []string
	for path, f := range lakeschema.Walk(t.Fields) {
		if !f.Type.Nested() {
			all = append(all, fmt.Sprintf("%s %s%s", strings.Join(path, "."), f.Type.Kind, map[bool]string{true: "!"}[f.Null == lakeschema.Required]))
		}
	}
	return strings.Join(all, ", ")
}

func (s server) fails(name, pattern string) {
	s.Helper()
	if _, err := s.open(name); assert.Error(s, err, name) {
		assert.Regexp(s, pattern, err.Error())
		assert.NotErrorIs(s, err, fs.ErrNotExist, "this would be taken for a table to create")
		assert.NotContains(s, err.Error(), secret)
		assert.ErrorAs(s, err, new(*lakeschema.InputError))
	}
}

func (s server) earlier(name string) (versions []string) {
	s.Helper()
	found, err := s.Earlier(s.Context(), "registry:main/"+name, source.Options{})
	assert.NoError(s, err)
	for _, v := range found {
		text := "unreadable"
		if v.Err == nil {
			text = leaves(v.Table)
		}
		versions = append(versions, fmt.Sprintf("%d: %s", v.Location.Version, text))
	}
	return versions
}

const secret = "hunter2-secret"

// record takes fields as NAME:TYPE, with the type in JSON.
func record(name string, fields ...string) string {
	for i, f := range fields {
		name, typ, _ := strings.Cut(f, ":")
		fields[i] = fmt.Sprintf(`{"name": %q, "type": %s}`, name, typ)
	}
	return fmt.Sprintf(`{"type": "record", "namespace": "shop", "name": %q, "fields": [%s]}`, name, strings.Join(fields, ", "))
}

func confluentScenario(s server) {
	s.register("geo", "AVRO", record("Geo", `lat:"double"`))
	s.register("address", "AVRO", record("Address", `geo:"shop.Geo"`), "shop.Geo=geo")
	first := s.register("orders-value", "AVRO", record("Order", `id:"int"`))
	s.register("orders-value", "AVRO", record("Order", `id:"long"`))
	third := s.register("orders-value", "AVRO", record("Order", `id:"long"`, `to:["null", "shop.Address"]`), "shop.Address=address")
	s.register("orders-key", "AVRO", `{"type": "fixed", "name": "Key", "size": 8}`)
	s.register("tree", "AVRO", record("Node", `next:["null", "Node"]`))
	s.register("tree", "AVRO", record("Node", `id:"long"`))
	s.register("shop/item.proto", "PROTOBUF", `syntax = "proto3"; package shop; message Item { optional string sku = 1; }`)
	s.register("carts-value", "PROTOBUF", `syntax = "proto3"; package shop; import "shop/item.proto"; import "google/type/date.proto";
		message Cart { Item item = 1; google.type.Date due = 2; } message Other { int64 n = 1; }`, "shop/item.proto=shop/item.proto")
	s.register("name", "JSON", `{"type": "object", "properties": {"first": {"type": "string"}}, "required": ["first"]}`)
	s.register("people-value", "JSON", `{"type": "object", "properties": {"name": {"$ref": "name.json"}}}`, "name.json=name")

	latest := s.has("orders-value", "id long!, to.geo.lat double!")
	assert.Equal(s, "registry:main/orders-value@3", latest.Pos.File)
	assert.NotNil(s, latest.Origin.Resolver)
	s.has("orders-value@latest", leaves(latest))
	s.has("orders-value@1", "id int!")
	s.has(fmt.Sprint("id=", first), "id int!")
	s.has(fmt.Sprint("id=", third), leaves(latest))
	s.has("orders-key", "key fixed!")
	s.has("shop/item.proto", "sku string")
	s.has("carts-value#Cart", "item.sku string, due.year int, due.month int, due.day int")
	s.has("people-value", "name.first string!")
	assert.Equal(s, []string{"2: id long!", "1: id int!"}, s.earlier("orders-value"))
	assert.Equal(s, []string{"1: id int!"}, s.earlier("orders-value@2"))
	assert.Equal(s, []string{"1: unreadable"}, s.earlier("tree"))

	s.fails("orders", `^registry:main/orders: the registry has no subject "orders"; did you mean "orders-value"\?$`)
	s.fails("nothing@2", `has no subject "nothing"; check the name`)
	s.fails("orders-value@9", `^registry:main/orders-value@9: the subject has no version 9; its latest is 3$`)
	s.fails("id=9999", `has no schema with this id`)
	s.fails("carts-value", `no message was chosen .* registry:main/carts-value@1#shop.Cart`)
	s.fails("tree@1", `^registry:main/tree@1:1:\d+: shop.Node is recursive`)
}

func pulsarScenario(s server) {
	none := object{}
	s.upload("orders", "AVRO", record("Order", `id:"int"`), none)
	s.upload("orders", "AVRO", record("Order", `id:"long"`), none)
	s.upload("orders", "AVRO", record("Order", `id:"long"`, `note:["null", "string"]`), none)
	s.upload("clicks", "JSON", record("Click", `url:["null", "string"]`), none)
	s.upload("carts", "PROTOBUF", record("Cart", `n:"int"`), none)
	descriptors, err := proto.Marshal(&descriptorpb.FileDescriptorSet{File: []*descriptorpb.FileDescriptorProto{protodesc.ToFileDescriptorProto(money.File_google_type_money_proto)}})
	require.NoError(s, err)
	native, err := json.Marshal(object{"fileDescriptorSet": descriptors, "rootMessageTypeName": "google.type.Money", "rootFileDescriptorName": "google/type/money.proto"})
	require.NoError(s, err)
	s.upload("prices", "PROTOBUF_NATIVE", string(native), none)
	pair := func(topic, keyKind, key, valueKind, value string) {
		s.upload(topic, "KEY_VALUE", fmt.Sprintf(`{"key": %s, "value": %s}`, key, value), object{"kv.encoding.type": "SEPARATED",
			"key.schema.type": keyKind, "key.schema.name": "", "key.schema.properties": "{}", "value.schema.type": valueKind, "value.schema.name": "", "value.schema.properties": "{}"})
	}
	pair("users", "INT64", `""`, "AVRO", record("User", `name:"string"`))
	pair("rates", "JSON", record("Pair", `code:"string"`), "PROTOBUF_NATIVE", string(native))

	assert.Equal(s, "registry:main/orders@2", s.has("orders", "id long!, note string").Pos.File)
	s.has("public/default/orders@0", "id int!")
	s.has("persistent://public/default/orders@1", "id long!")
	s.has("clicks", "url string")
	s.has("carts", "n int!")
	s.has("prices", "currency_code string, units long, nanos int")
	s.has("users", "key long, value.name string!")
	s.has("users#value", "name string!")
	s.has("users#key", "key long")
	s.has("rates", "key.code string!, value.currency_code string, value.units long, value.nanos int")
	for kind, want := range map[string]lakeschema.Kind{"STRING": lakeschema.String, "INT16": lakeschema.Short, "DOUBLE": lakeschema.Double,
		"DATE": lakeschema.TimestampTZ, "LOCAL_DATE": lakeschema.Date, "INSTANT": lakeschema.TimestampTZNS} {
		s.upload("of-"+kind, kind, "", none)
		s.has("of-"+kind, "value "+string(want))
	}
	assert.Equal(s, []string{"1: id long!", "0: id int!"}, s.earlier("orders"))
	assert.Empty(s, s.earlier("clicks"))

	s.fails("order", `^registry:main/order: the topic has no schema: `)
	s.fails("no/such/topic", `the topic has no schema: `)
	s.fails("orders@7", `^registry:main/orders@7: the topic has no schema of version 7`)
	s.fails("users#name", `choose #key or #value`)
	s.fails("default/orders", `not the name of a Pulsar topic`)
	s.fails("id=1", `not the name of a Pulsar topic`)
}

func TestConfluentStandIn(t *testing.T) {
	confluentScenario(serverAt(t, registry.Properties{"url": laketest.NewRegistry(t).URL}))
}

func TestPulsarStandIn(t *testing.T) {
	pulsarScenario(serverAt(t, registry.Properties{"type": "pulsar", "url": laketest.NewRegistry(t).URL}))
}
