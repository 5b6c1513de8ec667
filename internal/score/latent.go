package score

var latentRoutes = []route{}

var latentJobs = []job{}

type latentState struct{}
