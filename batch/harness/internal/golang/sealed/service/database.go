package service

import (
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"sort"
	"strings"
	"time"
)

// createDatabase makes a database that only this test has, on the server of a URL, and drops it afterwards.
// With asCopy it starts as a copy of the URL's own database, which is never written to.
func (s *testService) createDatabase(driver, address string, asCopy bool) {
	parsed, err := url.Parse(address)
	s.must(err)
	name, template := fmt.Sprintf("test_%d_%d", os.Getpid(), time.Now().UnixNano()), "template0"
	if asCopy {
		template = strings.TrimPrefix(parsed.Path, "/")
	}
	parsed.Path = "/postgres"
	server, err := sql.Open(driver, parsed.String())
	s.must(err)
	s.t.Cleanup(func() { server.Close() })
	_, err = server.Exec(fmt.Sprintf("CREATE DATABASE %s TEMPLATE %q", name, template))
	s.must(err)
	s.t.Cleanup(func() {
		_, err := server.Exec("DROP DATABASE " + name) // the server waits a moment for connections that are closing
		s.must(err)
	})
	parsed.Path = "/" + name
	s.values["driver"], s.values["databaseURL"], s.values["databaseName"] = driver, parsed.String(), name
}

// serviceSetting returns a variable's value, or else the fallback.
func serviceSetting(variable, fallback string) string {
	if value := os.Getenv(variable); value != "" {
		return value
	}
	return fallback
}

func (s *testService) useSQLite(driver, file string) {
	s.values["driver"], s.values["databaseURL"] = driver, s.fill("{{dir}}/"+file)
}

// migrate applies SQL files in the order of their numbers, without their "down" parts.
func (s *testService) migrate(pattern string) {
	files, err := filepath.Glob(pattern)
	s.must(err)
	order := func(file string) string {
		pad := func(number string) string { return fmt.Sprintf("%20s", strings.TrimLeft(number, "0")) }
		return regexp.MustCompile(`\d+`).ReplaceAllStringFunc(file, pad)
	}
	sort.Slice(files, func(i, j int) bool { return order(files[i]) < order(files[j]) })
	downFile := regexp.MustCompile(`(?i)[._-]down\.sql$|^U\d.*__`)
	downPart := regexp.MustCompile(`(?im)^--\s*(\+goose |\+migrate |migrate:)down\b|^---- create above / drop below`)
	var statements []string
	for _, file := range files {
		content, err := os.ReadFile(file)
		s.must(err)
		if !downFile.MatchString(filepath.Base(file)) {
			statements = append(statements, downPart.Split(string(content), 2)[0])
		}
	}
	s.execute(statements...)
}

// execute runs SQL in the service's database.
func (s *testService) execute(statements ...string) {
	s.t.Helper()
	database, err := sql.Open(s.values["driver"], s.values["databaseURL"])
	s.must(err)
	defer database.Close()
	for _, statement := range statements {
		_, err := database.Exec(statement)
		s.must(err)
	}
}
