package registry

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"lakeplan/internal/input"
	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/source"
)

const headerPrefix = "header."

var (
	keys  = []string{"type", "url", "username", "password", "token", "ca-file", "cert-file", "key-file", "timeout"}
	types = []string{"confluent", "pulsar"}
)

// settings are a definition while it is checked. Its errors name keys, and no value that may be a secret.
type settings struct {
	source.Definition
	name, dir string
	values    map[string]string
}

func (s settings) fail(key, problem, remedy string) error {
	return &lakeschema.InputError{Pos: s.Position(key), Problem: fmt.Sprintf("the registry %s: %s", s.name, problem), Remedy: remedy}
}

func connect(name string, d source.Definition, dir string) (api, error) {
	values, err := d.Resolve()
	if err != nil {
		return nil, err
	}
	s := settings{d, name, dir, values}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(keys, key) && !strings.HasPrefix(key, headerPrefix) {
			return nil, s.fail(key, fmt.Sprintf("unknown key %q", key), input.Choices(key, append(slices.Clip(keys), headerPrefix+"NAME")))
		}
	}
	kind := strings.ToLower(cmp.Or(values["type"], types[0]))
	if !slices.Contains(types, kind) {
		return nil, s.fail("type", fmt.Sprintf("unknown type %q", kind), input.Choices(kind, types))
	}
	c, err := s.client()
	if err != nil {
		return nil, err
	}
	if kind == "pulsar" {
		return &pulsar{client: c}, nil
	}
	return &confluent{client: c}, nil
}

func (s settings) client() (*client, error) {
	base, err := url.Parse(strings.TrimRight(strings.TrimSpace(s.values["url"]), "/"))
	switch {
	case err == nil && strings.HasPrefix(base.Scheme, "pulsar"):
		return nil, s.fail("url", "url is that of Pulsar's binary protocol", "give the web service's, such as http://HOST:8080")
	case err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "":
		return nil, s.fail("url", "url is missing, or is not an http or https URL", "write it like https://registry.example.com")
	case base.User != nil || base.RawQuery != "" || base.Fragment != "" || strings.Contains(base.Path, "@"):
		return nil, s.fail("url", "url may not hold credentials or a query", "give username and password, or token")
	}
	timeout, err := input.ParseDuration(cmp.Or(s.values["timeout"], "30s"))
	if err != nil || timeout <= 0 {
		return nil, s.fail("timeout", "timeout is not a duration", "write it like 30s")
	}
	c := &client{base: base, timeout: timeout, turns: make(chan struct{}, maxRequests)}
	if err := s.credentials(c); err != nil {
		return nil, err
	}
	return c, s.transports(c)
}

func (s settings) credentials(c *client) error {
	user, password := s.values["username"], s.values["password"]
	// A token that is read from a file often ends with a newline.
	token := strings.TrimSpace(s.values["token"])
	c.headers, c.secrets = http.Header{}, []string{password, token}
	switch {
	case token != "" && user+password != "":
		return s.fail("token", "both a token and a username or password are given", "keep one kind")
	case password != "" && user == "":
		return s.fail("password", "there is a password and no username", "give both")
	case token != "":
		c.headers.Set("Authorization", "Bearer "+token)
	case user != "":
		pair := base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
		c.headers.Set("Authorization", "Basic "+pair)
		c.secrets = append(c.secrets, pair, user)
	}
	for _, key := range slices.Sorted(maps.Keys(s.values)) {
		value := strings.TrimSpace(s.values[key])
		name, isHeader := strings.CutPrefix(key, headerPrefix)
		if (isHeader || key == "token") && strings.ContainsFunc(value, unicode.IsControl) {
			return s.fail(key, key+" holds a line break or another control character", "give it on one line")
		}
		if isHeader {
			c.headers.Set(name, value)
			c.secrets = append(c.secrets, value[strings.LastIndexByte(value, ' ')+1:]) // without a word such as Bearer
		}
	}
	// One secret may hold another.
	slices.SortFunc(c.secrets, func(a, b string) int { return len(b) - len(a) })
	return nil
}

// transports gives the client certificate only to the one for the registry itself.
func (s settings) transports(c *client) error {
	path := func(key string) string {
		if lakepath.Rooted(s.values[key]) {
			return s.values[key]
		}
		return filepath.Join(s.dir, s.values[key])
	}
	c.other = &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: maxRequests,
		IdleConnTimeout: time.Minute, TLSClientConfig: &tls.Config{MinVersion: tls.VersionTLS12}}
	if s.values["ca-file"] != "" {
		roots := x509.NewCertPool()
		if data, err := os.ReadFile(path("ca-file")); err != nil || !roots.AppendCertsFromPEM(data) {
			return s.fail("ca-file", "ca-file cannot be read, or holds no certificate", "give the path of a PEM file")
		}
		c.other.TLSClientConfig.RootCAs = roots
	}
	c.own = c.other.Clone()
	if s.values["cert-file"]+s.values["key-file"] != "" {
		pair, err := tls.LoadX509KeyPair(path("cert-file"), path("key-file"))
		if err != nil {
			return s.fail("cert-file", "cert-file and key-file cannot be read as a certificate and its key", "give the paths of both, in PEM and not encrypted")
		}
		c.own.TLSClientConfig.Certificates = []tls.Certificate{pair}
	}
	return nil
}
