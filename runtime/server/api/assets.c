#include "server/api/assets.h"

#include "modes/assets.h"
#include "modes/data/formats.h"
#include "server/api/call.h"

static const mt_source *find_in_mode(const mt_mode *mode, const char *id) {
  const mt_source *asset = NULL;
  MT_EACH (version, &mode->versions) {
    asset = asset || !version->bundle ? asset : mt_bundle_find_asset(version->bundle, id);
  }
  MT_EACH (variant, &mode->variants) {
    asset = asset || !variant->bundle ? asset : mt_bundle_find_asset(variant->bundle, id);
  }
  return asset;
}

static const mt_source *find(const mt_api *api, const char *id) {
  const mt_source *asset = NULL;
  for (size_t i = 0; !asset && i < api->catalog->modes.count; i++)
    asset = find_in_mode(api->catalog->modes.items[i], id);
  /* A room that was restored, or that an edit left behind, may run what the catalog lacks. */
  const mt_bundle *searched = NULL;
  MT_EACH (match, &api->matches->list) {
    if (!asset && (*match)->bundle && (*match)->bundle != searched) {
      searched = (*match)->bundle;
      asset = mt_bundle_find_asset(searched, id);
    }
  }
  return asset;
}

static void release(const void *asset) {
  mt_source_release(asset);
}

void mt_api_serve_asset(mt_api *api, mt_http_request *request, const char *id) {
  /* clang-format off */
  static const char *const headers[] = {
      "Cache-Control", "public, max-age=31536000, immutable",
      /* The page may have come from another node. */
      "Access-Control-Allow-Origin", "*",
      /* An SVG can hold scripts, which must never run where the console keeps its token. */
      "Content-Disposition", "attachment",
      "Content-Security-Policy", "sandbox; default-src 'none'",
      "X-Content-Type-Options", "nosniff",
      NULL};
  /* clang-format on */
  const mt_source *asset = find(api, id);
  if (asset)
    mt_source_retain(asset);
  else
    asset = mt_viewing_find_asset(&api->viewing, id);
  if (!asset) {
    mt_api_respond_error(request, "not_found", "no mode here declares such an image or sound");
    return;
  }
  mt_http_respond_lent(
      request, &(mt_http_response){200, mt_data_format_of(id)->content_type, headers, asset->text},
      (mt_http_loan){release, asset});
}
