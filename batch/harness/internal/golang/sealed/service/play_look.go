//go:build go1.21 && linux

package service

import (
	"database/sql"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// playListening returns the sandbox's TCP ports on which something listens.
func playListening() (ports []string) {
	const local, state, listens = 1, 3, "0A"
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		file, err := os.Open(table)
		if err != nil { // the kernel has no IPv6
			continue
		}
		// Listeners come first. Reading on would walk the machine's whole table of connections once more.
		content := make([]byte, 2048)
		n, _ := file.Read(content)
		file.Close()
		for _, line := range strings.Split(string(content[:n]), "\n") {
			if fields := strings.Fields(line); len(fields) > state && fields[state] == listens {
				port, _ := strconv.ParseUint(fields[local][strings.Index(fields[local], ":")+1:], 16, 16)
				ports = append(ports, strconv.FormatUint(port, 10))
			}
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

// playFailedAttempts changes whenever something in the sandbox tries an address at which nothing answers.
func playFailedAttempts(job playJob) (counts string) {
	if job.Judge {
		return ""
	}
	content, _ := os.ReadFile("/proc/net/snmp") // without it, only the service's log tells
	lines := strings.Split(string(content), "\n")
	for i := 0; i+1 < len(lines); i += 2 {
		values := strings.Fields(lines[i+1])
		for j, name := range strings.Fields(lines[i]) {
			if (name == "OutNoRoutes" || name == "AttemptFails" || name == "NoPorts") && j < len(values) {
				counts += values[j] + " "
			}
		}
	}
	return counts
}

// sqlite finds a database in the service's folder.
func (w *playWatch) sqlite() (found string) {
	const magic = "SQLite format 3\x00"
	dir := w.service.values["dir"]
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || playDrivers["sqlite"] == "" {
			return err
		}
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		if start, _ := io.ReadAll(io.LimitReader(file, int64(len(magic)))); string(start) == magic {
			found = strings.TrimPrefix(name, dir+"/")
		}
		return nil
	})
	return found
}

// strayed looks for what a test would also do on a developer's machine, where it would not be undone.
func (w *playWatch) strayed() (what string) {
	s := w.service
	entries, _ := os.ReadDir(os.TempDir()) // it has the service's folder
	for _, entry := range entries {
		if name := filepath.Join(os.TempDir(), entry.Name()); name != s.values["dir"] {
			what = "it writes to " + name
			os.RemoveAll(name)
		}
	}
	if s.values["databaseName"] == "" {
		return what
	}
	// The test has one connection of its own, to make and drop the database.
	const others = `SELECT datname FROM pg_stat_activity WHERE backend_type = 'client backend'
		AND datname <> current_database() AND query NOT LIKE 'CREATE DATABASE test%' AND datname NOT LIKE 'test\_%\_%'`
	var rows [][]string
	w.t.failure(func() { s.must(json.Unmarshal(playQuery(s, others), &rows)) })
	if len(rows) > 0 {
		return "it connects to the database " + rows[0][0] + ", and not to the one that a test makes for it"
	}
	return what
}

// playQuery returns a statement's rows as JSON, with every value as a text.
func playQuery(s *testService, statement string) []byte {
	database, err := sql.Open(s.values["driver"], s.values["databaseURL"])
	s.must(err)
	defer database.Close()
	result, err := database.Query(statement)
	s.must(err)
	defer result.Close()
	columns, err := result.Columns()
	s.must(err)
	rows := [][]string{}
	for result.Next() {
		row, into := make([]string, len(columns)), make([]any, len(columns))
		for i := range row {
			into[i] = &row[i]
		}
		s.must(result.Scan(into...))
		rows = append(rows, row)
	}
	s.must(result.Err())
	encoded, err := json.Marshal(rows)
	s.must(err)
	return encoded
}
