package excel

import "github.com/rowmill/rowmill/internal/xmlscan"

// cutPlain is a short way through a child that has no attributes and no markup, if one comes next.
func cutPlain(s *xmlscan.Scanner, opening, closing string) ([]byte, bool) {
	rest := s.Data[s.At:]
	if s.Empty || len(rest) < len(opening) || string(rest[:len(opening)]) != opening {
		return nil, false
	}
	end := len(opening)
	for end < len(rest) && rest[end] != '<' {
		end++
	}
	if len(rest) < end+len(closing) || string(rest[end:end+len(closing)]) != closing {
		return nil, false
	}
	s.At += end + len(closing)
	return rest[len(opening):end], true
}

// eachChild reads the element that s has just opened. visit gets each child's local name, and reads that child.
func eachChild(s *xmlscan.Scanner, visit func(name []byte) error) error {
	for open := !s.Empty; open; {
		switch s.Next() {
		case xmlscan.None:
			return errMalformed
		case xmlscan.End:
			open = false
		case xmlscan.Start:
			if err := visit(xmlscan.Local(s.Name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func skipElement(s *xmlscan.Scanner) error {
	if !s.Skip() {
		return errMalformed
	}
	return nil
}

// appendContent reads the characters of the element that s has just opened.
func appendContent(out []byte, s *xmlscan.Scanner) (_ []byte, err error) {
	for open := !s.Empty; open && err == nil; {
		switch kind := s.Next(); kind {
		case xmlscan.Text, xmlscan.CDATA:
			out, err = appendCharacters(out, s.Body, kind)
		case xmlscan.End:
			open = false
		case xmlscan.None, xmlscan.Start:
			err = errMalformed
		}
	}
	return out, err
}

func checkEnd(s *xmlscan.Scanner) error {
	if !xmlscan.IsSpace(s.Data[s.At:]) {
		return errMalformed
	}
	return nil
}
