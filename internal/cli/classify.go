package cli

type classifyCommands struct{}

type evalCategoriesCommands struct{}
