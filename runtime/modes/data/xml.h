/* Expat, the same in each of its versions. */
#ifndef MT_MODES_DATA_XML_H
#define MT_MODES_DATA_XML_H

#include <expat.h>

static inline unsigned long mt_xml_line(XML_Parser parser) {
#if XML_MAJOR_VERSION > 2 || XML_MINOR_VERSION >= 9
  return (unsigned long)XML_GetCurrentLineNumber64(parser);
#else
  return (unsigned long)XML_GetCurrentLineNumber(parser);
#endif
}

#endif
