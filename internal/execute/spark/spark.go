// Package spark connects the executor of package remote to a Spark Connect server.
package spark

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/url"
	"strings"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"lakeplan/internal/execute/remote"
	"lakeplan/internal/input"
)

const example = "sc://spark.example.com:15002/;use_ssl=true"

// Open returns an executor for the settings under connections.spark. It reaches nothing yet.
func Open(settings map[string]string) (*remote.Executor, error) {
	parallel, err := remote.CheckSettings(settings, example, "user", "token", "ca-file", "conf.")
	if err != nil {
		return nil, err
	}
	host, port, params, ok := parseURI(settings["uri"])
	if !ok {
		return nil, &remote.SettingError{Key: "uri", Problem: "it is not a Spark Connect address", Remedy: "write it like " + example}
	}
	c := &connection{
		user: cmp.Or(settings["user"], params["user_id"], "lakeplan"), token: cmp.Or(settings["token"], params["token"]),
		conf: remote.Prefixed(settings, "conf."), headers: metadata.MD{},
	}
	for name, value := range params {
		switch name {
		case "user_id", "token", "use_ssl", "user_agent", "session_id":
		default:
			c.headers.Set(name, value)
		}
	}
	if c.token != "" {
		c.headers.Set("authorization", "Bearer "+c.token)
	}
	// A token leaves this machine only over TLS.
	local := host == "localhost" || net.ParseIP(host).IsLoopback()
	transport := insecure.NewCredentials()
	if strings.EqualFold(params["use_ssl"], "true") || settings["ca-file"] != "" || c.token != "" && !local {
		if transport, err = encrypted(settings["ca-file"]); err != nil {
			return nil, err
		}
	}
	c.conn, err = grpc.NewClient(net.JoinHostPort(host, port), grpc.WithTransportCredentials(transport),
		grpc.WithDisableServiceConfig(), grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(128<<20)))
	if err != nil {
		return nil, err
	}
	return remote.New("spark", c, parallel), nil
}

// parseURI reads sc://host:port/;name=value;name=value.
func parseURI(uri string) (host, port string, params map[string]string, ok bool) {
	address, rest, _ := strings.Cut(uri, ";")
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "sc" || u.Hostname() == "" || u.User != nil || strings.Trim(u.Path, "/")+u.RawQuery != "" {
		return "", "", nil, false
	}
	params = map[string]string{}
	for pair := range strings.FieldsFuncSeq(rest, func(r rune) bool { return r == ';' }) {
		name, value, found := strings.Cut(pair, "=")
		if params[name], err = url.PathUnescape(value); err != nil || !found {
			return "", "", nil, false
		}
	}
	return u.Hostname(), cmp.Or(u.Port(), "15002"), params, true
}

func encrypted(caFile string) (credentials.TransportCredentials, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile != "" {
		config.RootCAs = x509.NewCertPool()
		if pem, err := input.ReadDocument(caFile); err != nil || !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, &remote.SettingError{Key: "ca-file", Problem: "no certificate can be read from it", Remedy: "name a PEM file"}
		}
	}
	return credentials.NewTLS(config), nil
}

type connection struct {
	conn        *grpc.ClientConn
	user, token string
	headers     metadata.MD
	conf        map[string]string
}

func (c *connection) Open(ctx context.Context) (remote.Session, error) {
	s := &session{of: c, id: uuid.NewString()}
	if len(c.conf) == 0 {
		return s, nil
	}
	return s, s.set(ctx, c.conf)
}

func (c *connection) Close() error { return c.conn.Close() }
