#include "sync/transfer.h"

enum { PIECE_BYTES = 768 };

void mt_transfer_stop(mt_transfer *transfer) {
  mt_buffer_free(&transfer->cells.buffer);
  mt_array_free(&transfer->pieces);
  *transfer = (mt_transfer){.number = transfer->number};
}

void mt_transfer_start(mt_transfer *transfer, const mt_replicas *replicas, mt_span cells) {
  mt_bits_copy(&transfer->cells, mt_bits_bytes(&replicas->encoded), cells.start, cells.count);
  size_t count = (mt_bits_bytes(&transfer->cells).size + PIECE_BYTES - 1) / PIECE_BYTES;
  if (transfer->cells.buffer.failed || !mt_array_reserve(&transfer->pieces, count)) {
    mt_transfer_stop(transfer);
    return;
  }
  while (transfer->pieces.count < count)
    transfer->pieces.items[transfer->pieces.count++] = (mt_piece){0};
  transfer->serial = replicas->serial;
  transfer->number++;
}

void mt_transfer_advance(mt_transfer *transfer, mt_serials applied, uint32_t serial) {
  if (transfer->serial == 0 || transfer->complete)
    return;
  mt_piece *oldest = NULL;
  MT_EACH (piece, &transfer->pieces) {
    piece->arrived |= mt_serials_arrived(piece->sent, applied) != 0;
    if (!piece->arrived && (!oldest || piece->sent.latest < oldest->sent.latest))
      oldest = piece;
  }
  if (!oldest)
    transfer->complete = serial;
  /* Every other snapshot is left whole for the rest of the room. */
  transfer->next = serial % 2 == 0 ? oldest : NULL;
  if (transfer->next)
    mt_serials_add(&transfer->next->sent, serial);
}

void mt_transfer_write(const mt_transfer *transfer, mt_bit_writer *writer) {
  mt_bytes whole = mt_bits_bytes(&transfer->cells);
  size_t offset = (size_t)(transfer->next - transfer->pieces.items) * PIECE_BYTES;
  size_t size = whole.size - offset < PIECE_BYTES ? whole.size - offset : PIECE_BYTES;
  mt_bits_put(writer, transfer->number, 8);
  mt_bits_put_number(writer, whole.size);
  mt_bits_put_number(writer, offset);
  mt_bits_put_blob(writer, mt_bytes_of(whole.data + offset, size));
}
