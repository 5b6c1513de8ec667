package score

var exportRoutes = []route{}
