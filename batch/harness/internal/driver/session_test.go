package driver

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// sessionWith runs a stand-in for a driver, which gives one answer to every round. It exits if that is empty.
func sessionWith(t *testing.T, answer string) (_ *Session, starts *int) {
	starts = new(int)
	run := func(_ context.Context, scratch string) error {
		*starts++
		jobs, jobsErr := os.Open(filepath.Join(scratch, JobsPipe))
		outcomes, err := os.OpenFile(filepath.Join(scratch, OutcomesPipe), os.O_WRONLY, 0)
		defer closeAll(jobs, outcomes)
		if err = errors.Join(jobsErr, err); err != nil {
			return err
		}
		for lines := bufio.NewScanner(jobs); lines.Scan(); {
			if answer == "" {
				return errors.New("it stopped")
			} else if lines.Text() == "" {
				fmt.Fprintln(outcomes, answer)
			}
		}
		return nil
	}
	return &Session{NewScratch: func() (string, error) { return t.TempDir(), nil }, Run: run, Blame: errors.New}, starts
}

func TestOneDriverServesEveryRoundUntilItIsReleased(t *testing.T) {
	s, starts := sessionWith(t, `{"reports": [{"kills": [9007199254740991]}]}`)
	for range 2 {
		for range 3 {
			outcomes, err := s.Exchange(t.Context(), []Job{{}}, nil)
			if err != nil || outcomes[0].Reports[0].Kills[0] != 1<<53-1 {
				t.Fatal(outcomes, err)
			}
		}
		s.Release()
	}
	if *starts != 2 {
		t.Errorf("%d starts, want 2", *starts)
	}
}

func TestABrokenDriverIsAnErrorAndNoOutcome(t *testing.T) {
	for answer, want := range map[string]string{
		"":                                  "it stopped",
		"[1]":                               "the driver's answer is no outcome",
		strings.Repeat("[", 500):            "the driver's answer is nested deeper",
		strings.Repeat(" ", longestOutcome): "the driver's answer is too long",
	} {
		s, _ := sessionWith(t, answer)
		outcomes, err := s.Exchange(t.Context(), []Job{{}}, nil)
		if outcomes != nil || !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%.10q gave %v, %v; want %s", answer, outcomes, err, want)
		}
	}
}

func TestCancellingEndsAWaitForASilentDriver(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s, _ := sessionWith(t, "")
	s.Run = func(ctx context.Context, _ string) error {
		cancel()
		<-ctx.Done()
		return ctx.Err()
	}
	// More than a pipe holds, so that the write waits too.
	if _, err := s.Exchange(ctx, []Job{{Symbol: strings.Repeat("f", 1<<20)}}, nil); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
