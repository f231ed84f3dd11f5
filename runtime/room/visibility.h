/* Who may see what. These answer for one viewer and one thing, as matters stand now; view.c answers
 * for everyone at once at the end of a tick. None raises, and a function that fails hides. */
#ifndef MT_ROOM_VISIBILITY_H
#define MT_ROOM_VISIBILITY_H

#include "room/internal.h"

/* What is looked at. */
typedef struct mt_sighted {
  mt_handle handle;
  uint32_t owner;        /* a player's id, or 0 */
  const mt_entity *body; /* where it is; NULL for the room, or a player with no avatar */
} mt_sighted;

static inline mt_sighted mt_sighted_entity(const mt_entity *entity) {
  return (mt_sighted){{MT_HANDLE_ENTITY, entity->id, 0}, entity->owner, entity};
}

bool mt_visibility_allows(mt_room *room, const mt_visibility *rule, const mt_seat *viewer,
                          mt_sighted sighted);

/* The visibility bits of those of the record's fields that the viewer sees. */
uint64_t mt_visibility_of_fields(mt_room *room, const mt_record *record, const mt_seat *viewer,
                                 mt_sighted sighted);

bool mt_visibility_sees_entity(mt_room *room, const mt_seat *viewer, const mt_entity *entity);
bool mt_visibility_sees(mt_room *room, const mt_seat *viewer, uint32_t entity); /* false if gone */

/* Whether any kind is hidden from anyone. */
bool mt_visibility_hides_entities(const mt_room *room);

/* Where a player looks from: the camera, or else the avatar. False if there is neither. */
bool mt_visibility_eye(const mt_room *room, const mt_seat *seat, mt_vec *eye);

/* Whether a rule of range and sight lets that eye see that point. */
bool mt_visibility_reaches(const mt_room *room, const mt_visibility *rule, mt_vec eye,
                           mt_vec point);

/* Gives each listening seat its view, or takes it away if no snapshot is due. In view.c. */
void mt_visibility_make_views(mt_room *room);

/* Gives that seat alone a view, listening or not. Scripts' functions run out of turn, which would
 * change the course of a match, so the room must be a copy. */
void mt_visibility_make_view_of(mt_room *room, const mt_seat *seat);
void mt_visibility_free(mt_room *room);

#endif
