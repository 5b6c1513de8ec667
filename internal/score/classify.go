package score

var classifyRoutes = []route{}

var classifyJobs = []job{}

type classifyState struct{}
