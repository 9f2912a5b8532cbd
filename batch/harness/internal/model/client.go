// Package model has a language model write tests, through any OpenAI-compatible endpoint.
// Nothing that it answers is believed: an answer is a draft, which must pass an adapter's screen and the sealed runs.
package model

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"github.com/sashabaranov/go-openai"

	"github.com/fleetproof/fleetproof/runs"
)

const (
	retries           = 3
	longestWait       = time.Minute
	mostResponseBytes = 4 << 20
)

// A Client calls one endpoint.
type Client struct {
	Settings runs.Model
	api      *openai.Client
	secrets  *strings.Replacer
}

// NewClient completes the settings with the digests of the endpoint and the prompts.
func NewClient(endpoint, key string, settings runs.Model, timeout time.Duration) (*Client, error) {
	endpoint = strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(endpoint), "/"), "/chat/completions")
	parsed, err := url.Parse(endpoint)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.User != nil || parsed.RawQuery != "" {
		return nil, errors.New("the model's url must be one such as http://localhost:8080/v1, with no credentials or query; the key goes in a variable")
	}
	settings.Endpoint, settings.Prompts, settings.PromptsDigest = runs.Digest([]byte(endpoint)), promptSet, promptsDigest()

	retrying := retryablehttp.NewClient()
	retrying.Logger, retrying.RetryMax, retrying.ErrorHandler = nil, retries, retryablehttp.PassthroughErrorHandler
	retrying.HTTPClient.Timeout = timeout
	retrying.Backoff = func(least, most time.Duration, attempt int, response *http.Response) time.Duration {
		return min(retryablehttp.DefaultBackoff(least, most, attempt, response), longestWait)
	}
	retrying.ResponseLogHook = func(_ retryablehttp.Logger, response *http.Response) {
		response.Body = http.MaxBytesReader(nil, response.Body, mostResponseBytes)
	}
	key = strings.TrimSpace(key)
	config := openai.DefaultConfig(key)
	config.BaseURL, config.HTTPClient = endpoint, retrying.StandardClient()

	secrets := []string{endpoint, "<endpoint>", parsed.Host, "<endpoint>"}
	// A placeholder such as "none" is no secret, and is part of many words.
	if len(key) >= 8 {
		secrets = append(secrets, key, "<key>")
	}
	// A single word is part of much code, and says little without its port.
	if strings.Contains(parsed.Hostname(), ".") && parsed.Hostname() != "127.0.0.1" {
		secrets = append(secrets, parsed.Hostname(), "<endpoint>")
	}
	return &Client{Settings: settings, api: openai.NewClientWithConfig(config), secrets: strings.NewReplacer(secrets...)}, nil
}

// Ask fills in a call's response.
func (c *Client) Ask(ctx context.Context, _ string, call runs.ModelCall) runs.ModelCall {
	request := openai.ChatCompletionRequest{Model: c.Settings.ID, Seed: &call.Seed}
	call.Messages = slices.Clone(call.Messages)
	for i, m := range call.Messages {
		call.Messages[i].Content = c.secrets.Replace(m.Content)
		request.Messages = append(request.Messages, openai.ChatCompletionMessage{Role: m.Role, Content: call.Messages[i].Content})
	}
	started := time.Now()
	response, err := c.complete(ctx, request)
	// Some endpoints take no seed. Each says so in its own way, so a refused request is simply tried without.
	if _, lost := Fault(err); err != nil && !lost {
		request.Seed, call.Unseeded = nil, true
		response, err = c.complete(ctx, request)
	}
	call.Seconds, call.Spend = float64(time.Since(started).Milliseconds())/1000, runs.Spend{Calls: 1}
	if err != nil {
		call.Fault, call.Lost = Fault(err)
		call.Fault = c.secrets.Replace(call.Fault)
		return call
	}
	if len(response.Choices) > 0 {
		call.Answer, call.Finish = c.secrets.Replace(response.Choices[0].Message.Content), c.secrets.Replace(string(response.Choices[0].FinishReason))
	}
	call.Spend.PromptTokens, call.Spend.AnswerTokens = response.Usage.PromptTokens, response.Usage.CompletionTokens
	if call.Estimated = call.Spend.PromptTokens <= 0 || call.Spend.AnswerTokens < 0; call.Estimated {
		call.Spend.PromptTokens, call.Spend.AnswerTokens = tokensIn(call.Messages...), tokensIn(runs.Message{Content: call.Answer})
	}
	return call
}

// complete uses the older name for the limit, which all servers know but OpenAI's reasoning models. Those can go by any name, and take no temperature.
func (c *Client) complete(ctx context.Context, request openai.ChatCompletionRequest) (openai.ChatCompletionResponse, error) {
	usual := request
	usual.MaxTokens, usual.Temperature = c.Settings.AnswerTokens, max(float32(c.Settings.Temperature), 1e-6) //nolint:staticcheck // and a zero would be left out
	if openai.NewReasoningValidator().Validate(usual) == nil {
		response, err := c.api.CreateChatCompletion(ctx, usual)
		if refusal, ok := errors.AsType[*openai.APIError](err); !ok || refusal.Code != "unsupported_parameter" {
			return response, err
		}
	}
	request.MaxCompletionTokens = c.Settings.AnswerTokens
	return c.api.CreateChatCompletion(ctx, request)
}

// Fault says why a call has no answer, and whether the model is lost. The words of the network hold addresses, so they are not used.
func Fault(err error) (fault string, lost bool) {
	status, said := 0, ""
	if refusal, ok := errors.AsType[*openai.RequestError](err); ok {
		status = refusal.HTTPStatusCode
	} else if refusal, ok := errors.AsType[*openai.APIError](err); ok {
		status, said = refusal.HTTPStatusCode, refusal.Message
	}
	network, unreached := errors.AsType[*url.Error](err)
	switch {
	case status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity:
		return strings.TrimSuffix(fmt.Sprintf("the endpoint refused the prompt with HTTP %d: %s", status, said), ": "), false
	case status != 0:
		return fmt.Sprintf("the endpoint answered HTTP %d", status), true
	case unreached && network.Timeout():
		return "the call timed out", true
	case unreached:
		return "the endpoint gave a connection error", true
	}
	return "the endpoint's response is no chat completion of up to 4 MiB", true
}

// Refusal is the error for a status, as the client gives it.
func Refusal(status int) error { return &openai.APIError{HTTPStatusCode: status} }

// tokensIn errs on the high side for code.
func tokensIn(messages ...runs.Message) (tokens int) {
	for _, m := range messages {
		tokens += 8 + len(m.Content)*2/5
	}
	return tokens
}
