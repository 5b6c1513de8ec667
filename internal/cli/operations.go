package cli

type operationsCommands struct{}
