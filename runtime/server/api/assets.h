/* GET /assets/ID: the images and sounds that modes declare, to anyone. */
#ifndef MT_SERVER_API_ASSETS_H
#define MT_SERVER_API_ASSETS_H

#include "server/api/api.h"

void mt_api_serve_asset(mt_api *api, mt_http_request *request, const char *id);

#endif
