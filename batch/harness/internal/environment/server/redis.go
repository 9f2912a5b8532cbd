package server

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/fleetproof/fleetproof/batch/harness/internal/environment/keeper"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/sandbox"
)

var requiredPassword = regexp.MustCompile(`--requirepass[ =]["']?([^\s"']+)`)

var redis = &Kind{
	Name: "redis", Port: 6379, Schemes: []string{"redis", "valkey"},
	Install: "install Redis or Valkey, such as Debian's redis-server, so that it is on the PATH",
	Images:  regexp.MustCompile(`^(redis|valkey|redis-stack|redis-stack-server)$`),
	Configured: func(v map[string]string, command string) Access {
		if found := requiredPassword.FindStringSubmatch(command); found != nil {
			return Access{Password: found[1]}
		}
		return Access{Password: v["REDIS_PASSWORD"]}
	},
	find: func() (string, []sandbox.Mount) {
		for _, name := range []string{"redis-server", "valkey-server"} {
			// The program is often a link, and acts by the name under which it is started.
			if program, err := exec.LookPath(name); err == nil && filepath.IsAbs(program) {
				target, _ := filepath.EvalSymlinks(program) // it was just found
				return program, folder.Existing(program, redisClient(program), prefixOf(target)+"/lib")
			}
		}
		return "", nil
	},
	Create: func(_ Installed, data string) []string { return []string{"/bin/mkdir", data} },
	Fill: func(i Installed, clients []Access) []string {
		return []string{redisClient(i.Program), "-p", strconv.Itoa(Ports(clients)[0]), "ping"}
	},
	Variables: func(Access) []string { return nil },
	Start: func(i Installed, clients []Access, data string) keeper.Server {
		const socket = keeper.Work + "/redis.socket"
		// With a rule for saving, even one that never comes due, it saves when it is stopped.
		command := []string{i.Program, "--port", "0", "--unixsocket", socket, "--dir", data, "--save", "86400", "1"}
		// A client that sends a password is refused unless the server wants one.
		passwords := map[string][]string{}
		for _, client := range clients {
			if user := cmp.Or(client.User, "default"); client.Password != "" {
				passwords[user] = append(passwords[user], ">"+client.Password)
			}
		}
		for user, rules := range passwords {
			command = append(append(command, "--user", user, "on", "allkeys", "allchannels", "allcommands"), rules...)
		}
		return keeper.Server{Command: command, Socket: socket, Stop: syscall.SIGTERM, Abort: syscall.SIGKILL}
	},
}

func redisClient(program string) string { return strings.TrimSuffix(program, "server") + "cli" }
