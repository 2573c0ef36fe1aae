package mockmodel

import "net/http"

func (s *Server) mountChat(*http.ServeMux) {}
