//! Integer operators: C's, on 64 bits, with an error wherever C leaves the result undefined.

/// An operator before its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
pub enum Unary {
    #[strum(serialize = "-")]
    Negate,
    #[strum(serialize = "!")]
    Not,
    #[strum(serialize = "~")]
    Complement,
}

/// An operator between its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
pub enum Binary {
    #[strum(serialize = "||")]
    Or,
    #[strum(serialize = "&&")]
    And,
    #[strum(serialize = "|")]
    BitOr,
    #[strum(serialize = "^")]
    BitXor,
    #[strum(serialize = "&")]
    BitAnd,
    #[strum(serialize = "==")]
    Equal,
    #[strum(serialize = "!=")]
    NotEqual,
    #[strum(serialize = "<")]
    Less,
    #[strum(serialize = "<=")]
    LessOrEqual,
    #[strum(serialize = ">")]
    Greater,
    #[strum(serialize = ">=")]
    GreaterOrEqual,
    #[strum(serialize = "<<")]
    ShiftLeft,
    #[strum(serialize = ">>")]
    ShiftRight,
    #[strum(serialize = "+")]
    Add,
    #[strum(serialize = "-")]
    Subtract,
    #[strum(serialize = "*")]
    Multiply,
    #[strum(serialize = "/")]
    Divide,
    #[strum(serialize = "%")]
    Remainder,
}

impl Unary {
    /// The result, or why there is none.
    pub fn apply(self, operand: i64) -> Result<i64, String> {
        match self {
            Unary::Negate => Binary::Subtract.apply(0, operand),
            Unary::Not => Ok((operand == 0).into()),
            Unary::Complement => Ok(!operand),
        }
    }
}

impl Binary {
    /// How tightly it binds, counted from 0.
    pub fn precedence(self) -> u8 {
        use Binary::*;
        match self {
            Or => 0,
            And => 1,
            BitOr => 2,
            BitXor => 3,
            BitAnd => 4,
            Equal | NotEqual => 5,
            Less | LessOrEqual | Greater | GreaterOrEqual => 6,
            ShiftLeft | ShiftRight => 7,
            Add | Subtract => 8,
            Multiply | Divide | Remainder => 9,
        }
    }

    pub fn compares(self) -> bool {
        (Binary::Equal.precedence()..=Binary::Less.precedence()).contains(&self.precedence())
    }

    /// The result, if `left` settles it and the right operand must not be evaluated.
    #[inline]
    pub fn short_circuit(self, left: i64) -> Option<i64> {
        match self {
            Binary::And if left == 0 => Some(0),
            Binary::Or if left != 0 => Some(1),
            _ => None,
        }
    }

    /// The result, or why there is none.
    #[inline]
    pub fn apply(self, left: i64, right: i64) -> Result<i64, String> {
        self.checked(left, right).ok_or_else(|| self.failure(left, right))
    }

    #[inline]
    fn checked(self, left: i64, right: i64) -> Option<i64> {
        use Binary::*;
        Some(match self {
            Or => (left != 0 || right != 0).into(),
            And => (left != 0 && right != 0).into(),
            BitOr => left | right,
            BitXor => left ^ right,
            BitAnd => left & right,
            Equal => (left == right).into(),
            NotEqual => (left != right).into(),
            Less => (left < right).into(),
            LessOrEqual => (left <= right).into(),
            Greater => (left > right).into(),
            GreaterOrEqual => (left >= right).into(),
            ShiftLeft => left.checked_shl(right.try_into().ok()?).filter(|v| v >> right == left)?,
            ShiftRight => left.checked_shr(right.try_into().ok()?)?,
            Add => left.checked_add(right)?,
            Subtract => left.checked_sub(right)?,
            Multiply => left.checked_mul(right)?,
            Divide => left.checked_div(right)?,
            Remainder => left.checked_rem(right)?,
        })
    }

    #[cold]
    fn failure(self, left: i64, right: i64) -> String {
        let fault = match self {
            Binary::Divide | Binary::Remainder if right == 0 => "divides by zero",
            Binary::ShiftLeft | Binary::ShiftRight if !(0..64).contains(&right) => {
                "shifts by a count outside 0 to 63"
            }
            _ => "overflows 64 bits",
        };
        format!("`{left} {self} {right}` {fault}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn undefined_results_are_errors() {
        let fault = |operator: Binary, left, right| operator.apply(left, right).unwrap_err();
        assert_eq!(fault(Binary::Remainder, 1, 0), "`1 % 0` divides by zero");
        assert!(fault(Binary::Divide, i64::MIN, -1).ends_with("overflows 64 bits"));
        assert!(fault(Binary::ShiftLeft, 1, 63).ends_with("overflows 64 bits"));
        assert!(fault(Binary::ShiftRight, 1, -1).ends_with("outside 0 to 63"));
        assert!(Unary::Negate.apply(i64::MIN).is_err());
    }

    #[test]
    fn division_rounds_towards_zero() {
        assert_eq!(Binary::Divide.apply(-7, 2), Ok(-3));
        assert_eq!(Binary::Remainder.apply(-7, 2), Ok(-1));
    }
}
