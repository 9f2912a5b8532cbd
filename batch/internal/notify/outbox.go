// Package notify tells people what is new, once. Each reader has a file with what it was told, and with the messages
// that still wait for it. A message is written there before it is sent, and taken out when it has arrived.
package notify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// A Message is what a plain webhook gets. Its ID is the same in every attempt.
type Message struct {
	Format  string          `json:"format"`
	ID      string          `json:"id"`
	Created time.Time       `json:"created"`
	Subject string          `json:"subject"`
	Items   []report.Notice `json:"items"`
}

const messageFormat = "fleetproof/message/v1"

// A Channel is one way to one reader.
type Channel interface {
	// String names it without a secret.
	String() string
	Send(context.Context, Message) error
}

// An Outbox is the folder of the readers' files. Its caller holds a lock on it.
type Outbox struct {
	Dir string
	// Wait is the time before a second attempt. A third waits twice as long.
	Wait time.Duration
}

type reader struct {
	Told    []string  `json:"told"`
	Waiting []Message `json:"waiting,omitempty"`
}

// Post sends a channel those notices on a topic that are news to it, after any message that still waits.
// notices are all that hold now, so one that goes away and comes back is news again.
func (o Outbox) Post(ctx context.Context, to Channel, topic string, notices []report.Notice, subject func(news []report.Notice) string) error {
	file := filepath.Join(o.Dir, digest(to.String(), topic)+".json")
	var r reader
	stored, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(stored, &r)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s cannot be read (%w); remove it, and %s is told everything once more", file, err, to)
	}
	var news []report.Notice
	var told []string
	for _, notice := range notices {
		if slices.ContainsFunc(notice.Keys, func(key string) bool { _, known := slices.BinarySearch(r.Told, key); return !known }) {
			news = append(news, notice)
		}
		told = append(told, notice.Keys...)
	}
	if r.Told = slices.Sorted(slices.Values(told)); len(news) > 0 {
		now := time.Now().UTC()
		r.Waiting = append(r.Waiting, Message{messageFormat, digest(file, now.String()), now.Truncate(time.Second), subject(news), news})
	}
	for {
		encoded, _ := json.Marshal(r) // it holds only text
		if err := renameio.WriteFile(file, encoded, 0o644); err != nil || len(r.Waiting) == 0 {
			return err
		}
		if err := o.send(ctx, to, r.Waiting[0]); err != nil {
			return fmt.Errorf("%s did not get %s, which the next batch sends again: %w", to, report.Count(len(r.Waiting), "message"), err)
		}
		r.Waiting = r.Waiting[1:]
	}
}

func digest(parts ...string) string {
	return strings.TrimPrefix(runs.Digest([]byte(strings.Join(parts, "\x00"))), "sha256:")[:24]
}

const attempts, attemptTime = 3, 20 * time.Second

// errUnset is for a channel that no further attempt can help.
var errUnset = errors.New("is not set")

func (o Outbox) send(ctx context.Context, to Channel, m Message) (err error) {
	for attempt := 1; ; attempt++ {
		limited, cancel := context.WithTimeout(ctx, attemptTime)
		err = to.Send(limited, m)
		cancel()
		if err == nil || attempt == attempts || errors.Is(err, errUnset) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(o.Wait * time.Duration(attempt)):
		}
	}
}

func secret(variable string) (string, error) {
	if value := strings.TrimSpace(os.Getenv(variable)); value != "" {
		return value, nil
	}
	return "", fmt.Errorf("the variable %s %w", variable, errUnset)
}

// text is a message's body for people, with each item on one line and its link on the next.
func (m Message) text() string {
	const mostItems = 20
	var body strings.Builder
	for _, item := range m.Items[:min(len(m.Items), mostItems)] {
		fmt.Fprintf(&body, "- %s\n", oneLine(strings.TrimPrefix(item.Repository+": ", ": ")+item.Text))
		if strings.Contains(item.Page, "://") {
			fmt.Fprintf(&body, "  %s\n", oneLine(item.Page))
		}
	}
	if more := len(m.Items) - mostItems; more > 0 {
		fmt.Fprintf(&body, "The site has %d more.\n", more)
	}
	return body.String()
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
