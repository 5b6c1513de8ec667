package score

var operationsRoutes = []route{}
