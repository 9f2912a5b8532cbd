package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// flagsFirst reorders arguments into command, flags, operands. urfave/cli stops
// reading flags at the first operand, and users put them on either side.
func flagsFirst(commands []*cli.Command, args []string) []string {
	takesValue := map[string]bool{}
	eachCommand(commands, func(command *cli.Command) {
		for _, flag := range command.Flags {
			for _, name := range flag.Names() {
				takesValue[name] = flag.(cli.DocGenerationFlag).TakesValue()
			}
		}
	})
	var names, flags, operands []string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		named := slices.IndexFunc(commands, func(c *cli.Command) bool { return c.HasName(arg) })
		switch {
		case arg == "--":
			operands, i = append(operands, args[i+1:]...), len(args)
		case strings.HasPrefix(arg, "-") && takesValue[strings.TrimLeft(arg, "-")]:
			if i++; i == len(args) {
				return slices.Concat(names, []string{arg}) // for the library to report the missing value
			}
			flags = append(flags, arg, args[i])
		case strings.HasPrefix(arg, "-") && arg != "-":
			flags = append(flags, arg)
		case named >= 0 && len(operands) == 0:
			names, commands = append(names, arg), commands[named].Subcommands
		default:
			operands = append(operands, arg)
		}
	}
	if len(names) == 0 {
		return args
	}
	return slices.Concat(names, flags, []string{"--"}, operands)
}

// operands checks that a command got the operands that its usage names. One in brackets may be left out.
func operands(c *cli.Context) error {
	if want := len(strings.Fields(c.Command.ArgsUsage)); c.NArg() > want || c.NArg() < want-strings.Count(c.Command.ArgsUsage, "[") {
		return usagef("usage: %s", strings.TrimSpace(c.Command.HelpName+" [options] "+c.Command.ArgsUsage))
	}
	return nil
}
