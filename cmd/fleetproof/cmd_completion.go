package main

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"
)

// Whatever is no command or flag completes as a file.
const bashCompletion = `_fleetproof() {
	local current=${COMP_WORDS[COMP_CWORD]} words
	case "${COMP_WORDS[*]:1:$((COMP_CWORD - 1))} " in
%s	esac
	COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _fleetproof fleetproof
`

func completionCommand() *cli.Command {
	return &cli.Command{
		Name: "completion", Usage: "print the completion script for bash, zsh or fish", ArgsUsage: "SHELL", Before: operands,
		Action: func(c *cli.Context) (err error) {
			script := fmt.Sprintf(bashCompletion, completionCases("", c.App.Commands, c.App.Flags))
			switch c.Args().First() {
			case "bash":
			case "zsh":
				script = "autoload -U +X bashcompinit && bashcompinit\n" + script
			case "fish":
				script, err = c.App.ToFishCompletion()
			default:
				return usagef("there is no completion for %q; choose bash, zsh or fish", c.Args().First())
			}
			fmt.Fprint(c.App.Writer, script)
			return err
		},
	}
}

// completionCases puts the deepest commands first, since the first pattern that matches wins.
func completionCases(typed string, commands []*cli.Command, flags []cli.Flag) (cases string) {
	var words []string
	for _, command := range commands {
		cases += completionCases(typed+command.Name+" ", command.Subcommands, command.Flags)
		words = append(words, command.Name)
	}
	for _, flag := range flags {
		words = append(words, "--"+flag.Names()[0])
	}
	if len(commands) > 0 {
		return cases + fmt.Sprintf("\t%q*) words=%q ;;\n", typed, strings.Join(words, " "))
	}
	return fmt.Sprintf("\t%q*) [[ $current == -* ]] && words=%q ;;\n", typed, strings.Join(words, " "))
}
