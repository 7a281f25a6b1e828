//! The loops under the charsets and `String`'s constructors, for short texts.

use ijen_ir::{BasicType, Cond, ShortRun, Test};
use ijen_regcode::intrinsics::IntrinsicId as Id;

use super::{Call, Replaced};
use crate::build::{Builder, Flow};

impl Builder<'_, '_> {
    /// `countPositives` and `hasNegatives`.
    pub(super) fn count_ascii(&mut self, call: Call<'_>) -> Replaced {
        let &[bytes, from, count] = call.arguments else { return Ok(None) };
        self.with_short_runs(call, |this, cases| {
            this.require_short(cases, count, BasicType::Byte)?;
            let start = this.checked_start([bytes, from], count)?;
            let greatest = this.int(0x7f);
            let index = this.short_run(ShortRun::FindAbove(BasicType::Byte), count, start, &[greatest]);
            let is_found = Test(Cond::Lt, index, count);
            let result =
                if call.id == Id::HasNegatives { this.truth(is_found) } else { this.select(is_found, index, count) };
            this.define(result)
        })
    }

    /// From bytes to a `char[]`, or from that to bytes up to the first character that does not fit.
    pub(super) fn convert_text(&mut self, call: Call<'_>) -> Replaced {
        let &[source, from, target, to, count] = call.arguments else { return Ok(None) };
        if !self.settings.features.masks {
            return Ok(None);
        }
        self.with_cases(call, |this, cases| {
            this.require_short(cases, count, BasicType::Char)?;
            let [source, target] =
                [this.checked_start([source, from], count)?, this.checked_start([target, to], count)?];
            if call.id == Id::Inflate {
                this.short_run(ShortRun::Widen, count, target, &source);
                this.wrote_elements(BasicType::Char);
                return Ok(Flow::Next);
            }
            let greatest = if call.id == Id::EncodeAscii { 0x7f } else { 0xff };
            let index = this.short_run(ShortRun::Narrow(greatest), count, target, &source);
            let count = this.select(Test(Cond::Lt, index, count), index, count);
            this.wrote_elements(BasicType::Byte);
            this.define(count)
        })
    }
}
