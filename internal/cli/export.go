package cli

type exportCommands struct{}
