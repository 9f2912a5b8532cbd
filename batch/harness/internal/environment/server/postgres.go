package server

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/fleetproof/fleetproof/batch/harness/internal/environment/keeper"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/sandbox"
)

const postgresOwner = "postgres"

var postgres = &Kind{
	Name: "postgres", Port: 5432, Schemes: []string{"postgres", "postgresql", "postgis", "pgsql"},
	Install: "install PostgreSQL, such as Debian's postgresql, or put its folder of programs on the PATH",
	Images:  regexp.MustCompile(`^(postgres|postgresql|postgis|pgvector|timescaledb)(-\d+.*|-ha)?$`),
	Configured: func(v map[string]string, _ string) Access {
		user := cmp.Or(v["POSTGRES_USER"], v["POSTGRESQL_USERNAME"], postgresOwner)
		return Access{User: user, Database: cmp.Or(v["POSTGRES_DB"], v["POSTGRESQL_DATABASE"], user)}
	},
	find: findPostgres,
	// Any password is right, since only the sandbox itself can connect.
	Create: func(i Installed, data string) []string {
		return []string{
			beside(i, "initdb"), "--pgdata", data, "--username", postgresOwner, "--auth=trust",
			"--encoding=UTF8", "--locale=C", "--no-sync", "--wal-segsize=1",
		}
	},
	Fill: fillPostgres,
	Apply: func(i Installed, files []string) []string {
		command := psql(i)
		for _, file := range files {
			command = append(command, "--file", file)
		}
		return command
	},
	Variables: func(a Access) []string {
		return []string{
			"PGHOST=127.0.0.1", fmt.Sprint("PGPORT=", cmp.Or(a.Port, a.Kind.Port)),
			"PGUSER=" + cmp.Or(a.User, postgresOwner), "PGDATABASE=" + cmp.Or(a.Database, a.User, postgresOwner),
		}
	},
	Start: func(i Installed, _ []Access, data string) keeper.Server {
		command := []string{i.Program, "-D", data, "-k", keeper.Work, "-p", "5432"}
		for _, setting := range []string{
			"listen_addresses=", "fsync=off", "synchronous_commit=off", "full_page_writes=off", "autovacuum=off", "jit=off",
			"shared_buffers=16MB", "timezone=UTC",
			"dynamic_shared_memory_type=mmap", // a sandbox has no /dev/shm
		} {
			command = append(command, "-c", setting)
		}
		return keeper.Server{
			Command: command, Socket: keeper.Work + "/.s.PGSQL.5432",
			Stop: syscall.SIGINT, Abort: syscall.SIGQUIT, Lock: "postmaster.pid",
		}
	},
}

// findPostgres takes the PATH's, or else the newest of a distribution's, which are not on the PATH.
func findPostgres() (string, []sandbox.Mount) {
	program, err := exec.LookPath("postgres")
	if err != nil {
		debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres") // the patterns are valid
		redHat, _ := filepath.Glob("/usr/pgsql-*/bin/postgres")
		program = slices.MaxFunc(slices.Concat([]string{""}, debian, redHat), func(a, b string) int {
			return majorOf(a) - majorOf(b)
		})
	}
	if program, err = filepath.EvalSymlinks(program); err != nil || !filepath.IsAbs(program) {
		return "", nil
	}
	i, prefix := Installed{Program: program}, prefixOf(program)
	paths := []string{
		program, beside(i, "initdb"), beside(i, "psql"), prefix + "/lib",
		prefix + "/share/postgresql", "/usr/share/postgresql", "/usr/share/pgsql",
	}
	// Only then is the folder PostgreSQL's own, and not one such as ~/.local/share.
	if len(folder.Existing(prefix+"/share/postgres.bki")) > 0 {
		paths = append(paths, prefix+"/share")
	}
	return program, folder.Existing(paths...)
}

func majorOf(program string) int {
	major, _, _ := strings.Cut(versionNumber.FindString(program), ".")
	number, _ := strconv.Atoi(major) // zero for none
	return number
}

func beside(i Installed, name string) string { return filepath.Join(filepath.Dir(i.Program), name) }

func psql(i Installed) []string {
	return []string{
		beside(i, "psql"), "--no-psqlrc", "--quiet", "--output=/dev/null", "--set=ON_ERROR_STOP=1",
		"--set=VERBOSITY=terse", // or an error would quote the statement and its rows
	}
}

// fillPostgres also adds the sandbox's own user, whom a client that names none asks for.
func fillPostgres(i Installed, clients []Access) []string {
	command := append(psql(i), "--username", postgresOwner, "--dbname=postgres")
	clients = append(slices.Clip(clients), Access{User: "nobody", Database: postgresOwner})
	add := func(statement string, names []string) {
		for _, name := range names {
			if name != postgresOwner && !strings.HasPrefix(name, "template") {
				command = append(command, "--command", fmt.Sprintf(statement, `"`+strings.ReplaceAll(name, `"`, `""`)+`"`))
			}
		}
	}
	add("CREATE ROLE %s SUPERUSER LOGIN", Distinct(clients, func(a Access) string { return a.User }))
	add("CREATE DATABASE %s", Distinct(clients, func(a Access) string { return cmp.Or(a.Database, a.User) }))
	return command
}
