package cloud

import (
	"context"
	"net/http"
)

// maxAnswer bounds a page of a listing, a refusal, and any other answer that a client reads whole.
// A page has 1,000 names, which with the longest keys and metadata come to about 10 MiB.
const maxAnswer = 32 << 20

// downloading marks the context of a request for an object's bytes, which only receive bounds.
type downloading struct{}

func forDownload(ctx context.Context) context.Context {
	return context.WithValue(ctx, downloading{}, true)
}

// bounded is an HTTP client whose answers end at maxAnswer, with an *http.MaxBytesError.
type bounded struct {
	client interface {
		Do(*http.Request) (*http.Response, error)
	}
}

func (b bounded) Do(request *http.Request) (*http.Response, error) {
	response, err := b.client.Do(request)
	if err == nil && (response.StatusCode >= 300 || request.Context().Value(downloading{}) == nil) {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswer)
	}
	return response, err
}
