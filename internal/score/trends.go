package score

var trendRoutes = []route{}

var trendJobs = []job{}

type trendState struct{}
