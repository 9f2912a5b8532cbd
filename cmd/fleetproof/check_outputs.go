package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/cmd/fleetproof/internal/progress"
	"github.com/fleetproof/fleetproof/report"
)

// publishCheck keeps stdout for the result alone.
func publishCheck(c *cli.Context, result report.Check, dir string) (err error) {
	fmt.Fprintln(c.App.ErrWriter, "The check's run is in", progress.Plain(dir))
	if c.Bool("json") {
		err = printJSON(c, struct {
			report.Check
			Folder string `json:"folder"`
		}{result, dir})
	} else {
		_, err = fmt.Fprint(c.App.Writer, result.Markdown())
	}
	for flag, render := range map[string]func() ([]byte, error){"sarif": result.SARIF, "code-quality": result.CodeQuality} {
		if file := c.String(flag); file != "" {
			content, renderErr := render()
			err = errors.Join(err, renderErr, os.WriteFile(file, content, 0o644))
		}
	}
	if os.Getenv("GITHUB_ACTIONS") != "true" || c.IsSet("from") {
		return err
	}
	for _, command := range result.Annotations() {
		fmt.Fprintln(c.App.ErrWriter, progress.Plain(command))
	}
	return errors.Join(err, appendTo(os.Getenv("GITHUB_STEP_SUMMARY"), result.Markdown()))
}

func appendTo(name, text string) error {
	if name == "" {
		return nil
	}
	file, err := os.OpenFile(name, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// comment takes the project and the request's head from a CI job's variables, where it has them. A job may have checked out a trial merge.
func comment(c *cli.Context, fleet *batch.Fleet, location string, result report.Check) error {
	post := harness.Comment{Location: location, Forges: fleet.Forges, Commit: result.Head, Name: cmp.Or(c.String("name"), result.Repository), Text: result.Markdown()}
	switch env := os.Getenv; {
	case env("GITHUB_ACTIONS") == "true":
		var event struct {
			Request struct{ Head struct{ SHA string } } `json:"pull_request"`
		}
		content, _ := os.ReadFile(env("GITHUB_EVENT_PATH")) // other events have no request
		_ = json.Unmarshal(content, &event)
		post.Location, post.Commit = env("GITHUB_SERVER_URL")+"/"+env("GITHUB_REPOSITORY"), cmp.Or(event.Request.Head.SHA, post.Commit)
		post.Forges = append(post.Forges, harness.Forge{Kind: "github", API: env("GITHUB_API_URL") + "/"})
	case env("GITLAB_CI") == "true":
		post.Location = cmp.Or(env("CI_MERGE_REQUEST_PROJECT_URL"), env("CI_PROJECT_URL"))
		post.Commit = cmp.Or(env("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"), post.Commit)
		post.Forges = append(post.Forges, harness.Forge{Kind: "gitlab", API: env("CI_API_V4_URL")})
	}
	switch number, err := post.Post(c.Context); {
	case errors.Is(err, harness.ErrNoRequest): // a later job has the newer result
		fmt.Fprintln(c.App.ErrWriter, "No comment was posted:", err)
	case err != nil:
		return fmt.Errorf("the comment was not posted: %w", err)
	default:
		fmt.Fprintln(c.App.ErrWriter, "The comment is on request", number)
	}
	return nil
}
