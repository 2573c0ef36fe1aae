package mockmodel

import "net/http"

func (s *Server) mountGemini(*http.ServeMux) {}
