package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// A Webhook has its address in a variable, since that is a secret. One for Slack gets text, and any other the Message.
type Webhook struct {
	Variable string
	Slack    bool
}

func (w Webhook) String() string { return "the webhook in " + w.Variable }

// In a block of code, a chat makes no link, format or mention of a repository's text.
var forChat = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "'")

// Send implements Channel.
func (w Webhook) Send(ctx context.Context, m Message) error {
	address, err := secret(w.Variable)
	if err != nil {
		return err
	}
	var payload any = m
	if w.Slack {
		payload = map[string]string{"text": "```\n" + forChat.Replace(oneLine(m.Subject)+"\n"+m.text()) + "```"}
	}
	body, _ := json.Marshal(payload) // it holds only text
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("its variable holds no URL")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", m.ID)
	// A redirect would turn the request into one without its body, which a page for logging in answers with 200.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if failure, has := errors.AsType[*url.Error](err); has {
		return failure.Err // without the address
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}
