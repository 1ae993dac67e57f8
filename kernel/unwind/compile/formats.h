/* SPDX-License-Identifier: GPL-2.0 */
/* The parsers of the table formats. Each adds the rows that it has for the range in @rows. */
#ifndef _UNWIND_FORMATS_H
#define _UNWIND_FORMATS_H

#include <linux/unwind_user.h>

#include "image.h"
#include "rows.h"

/**
 * struct unwind_fde_range - the part of an unsorted .eh_frame that describes one chunk
 * @first: the offset in the section of the first FDE for code in the chunk
 * @end: the offset after the last such FDE, or 0 if there is none
 */
struct unwind_fde_range {
	u32	first;
	u32	end;
};

#ifdef CONFIG_UNWIND_USER_SFRAME
void unwind_sframe_rows(struct unwind_cursor section, struct unwind_cursor code,
			struct unwind_rows *rows);
void unwind_sframe_span(struct unwind_cursor section, struct unwind_span *span);
#else
static inline void unwind_sframe_rows(struct unwind_cursor section, struct unwind_cursor code,
				      struct unwind_rows *rows) { }
static inline void unwind_sframe_span(struct unwind_cursor section, struct unwind_span *span) { }
#endif

#ifdef CONFIG_UNWIND_USER_EH_FRAME
bool unwind_eh_frame_is_unsorted(struct unwind_image *image);
void unwind_eh_frame_scan(struct unwind_image *image, struct unwind_fde_range *ranges,
			  unsigned int nr_chunks);
void unwind_eh_frame_rows(struct unwind_image *image, const struct unwind_fde_range *range,
			  struct unwind_rows *rows);
void unwind_eh_frame_span(struct unwind_image *image, struct unwind_span *span);
#else
static inline bool unwind_eh_frame_is_unsorted(struct unwind_image *image)
{
	return false;
}

static inline void unwind_eh_frame_scan(struct unwind_image *image,
					struct unwind_fde_range *ranges,
					unsigned int nr_chunks) { }
static inline void unwind_eh_frame_rows(struct unwind_image *image,
					const struct unwind_fde_range *range,
					struct unwind_rows *rows) { }
static inline void unwind_eh_frame_span(struct unwind_image *image, struct unwind_span *span) { }
#endif

#ifdef CONFIG_UNWIND_USER_DERIVED_TABLES
bool unwind_derive_rows(struct unwind_cursor code, u64 start, u64 end, struct unwind_rows *rows);
#else
static inline bool unwind_derive_rows(struct unwind_cursor code, u64 start, u64 end,
				      struct unwind_rows *rows)
{
	return true;
}
#endif

#endif /* _UNWIND_FORMATS_H */
