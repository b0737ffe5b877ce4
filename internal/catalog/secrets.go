package catalog

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"sync"

	"lakeplan/internal/input"
)

// secrets are the values that no error may show. A server may repeat whatever it was sent.
type secrets struct {
	mu     sync.Mutex
	values map[string]bool
}

var (
	secretKey = input.Pattern(`(?i)secret|password|token($|\.)|credential$|account-key|access-key|connection-string|^header\.`)
	userInfo  = input.Pattern(`(://[^/:@\s]*:)\S*@`)
	signature = input.Pattern(`(?i)([?&](?:password|sig|signature|token|x-amz-[a-z-]+)=)[^&\s"]+`)
)

func (s *secrets) addProperties(properties map[string]string) {
	for key, value := range properties {
		switch {
		case strings.EqualFold(key, "header.X-Iceberg-Access-Delegation"):
		case key == "credential":
			_, secret, _ := strings.Cut(value, ":")
			s.add(cmp.Or(secret, value))
		case secretKey().MatchString(key):
			s.add(value)
		case key == "uri":
			if u, err := url.Parse(strings.TrimPrefix(value, "jdbc:")); err == nil {
				password, _ := u.User.Password()
				s.add(password)
				s.add(u.Query().Get("password"))
			}
		}
	}
}

func (s *secrets) add(value string) {
	if scheme, token, _ := strings.Cut(value, " "); strings.EqualFold(scheme, "bearer") || strings.EqualFold(scheme, "basic") {
		value = token
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// Anything shorter is in every message by chance.
	if value = strings.TrimSpace(value); len(value) < 4 || s.values[value] {
		return
	}
	if s.values == nil {
		s.values = map[string]bool{}
	}
	for _, form := range []string{value, url.QueryEscape(value), url.PathEscape(value), base64.StdEncoding.EncodeToString([]byte(value))} {
		s.values[form] = true
	}
}

func (s *secrets) redact(text string) string {
	s.mu.Lock()
	var shown []string
	for value := range s.values {
		if strings.Contains(text, value) {
			shown = append(shown, value)
		}
	}
	s.mu.Unlock()
	// One secret may be part of another.
	slices.SortFunc(shown, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	for _, value := range shown {
		text = strings.ReplaceAll(text, value, "***")
	}
	return signature().ReplaceAllString(userInfo().ReplaceAllString(text, "$1***@"), "$1***")
}
