//! Finds the column that a name, a star or a DataFrame's own column stands for.

use hashbrown::HashMap;

use super::resolver::Resolver;
use crate::base::{DataType, Result, Settings, deep, nearest};
use crate::plan::{Attr, AttrId, Expr, Form, JoinKind, Kind, Op, Plan, Term};

/// The condition of an `outer` column that no enclosing query has yet.
pub const UNRESOLVED_OUTER: &str = "UNRESOLVED_COLUMN.OUTER";

pub fn is_qualified_by(attr: &Attr, qualifier: &[String], settings: &Settings) -> bool {
    qualifier.len() <= attr.qualifier.len()
        && qualifier.iter().rev().zip(attr.qualifier.iter().rev()).all(|(left, right)| settings.same_name(left, right))
}

/// The column that the first parts of a name find, and how many parts that took.
pub fn find<'a>(attrs: &'a [Attr], parts: &[String], settings: &Settings) -> Result<Option<(&'a Attr, usize)>> {
    for at in (0..parts.len().min(4)).rev() {
        let matching = |hidden: bool| {
            attrs.iter().filter(move |attr| {
                attr.hidden == hidden
                    && settings.same_name(&attr.name, &parts[at])
                    && is_qualified_by(attr, &parts[..at], settings)
            })
        };
        let mut found = matching(matching(false).next().is_none() && at > 0);
        if let Some(first) = found.next() {
            if found.any(|other| other.id != first.id) {
                fail!(
                    Analysis,
                    "AMBIGUOUS_REFERENCE",
                    "Several columns are called `{}`. Give the tables aliases, and name one with its alias.",
                    parts.join(".")
                );
            }
            return Ok(Some((first, at + 1)));
        }
    }
    Ok(None)
}

/// The plans below `plan` whose columns could be passed up through it.
pub fn below(plan: &Plan) -> impl Iterator<Item = &Plan> {
    fn child(plan: &Plan) -> Option<&Plan> {
        match plan.op {
            Op::Boundary | Op::Distinct => None,
            Op::Project | Op::Join(JoinKind::Left | JoinKind::Semi | JoinKind::Anti | JoinKind::Exists) => {
                plan.inputs.first()
            }
            _ => plan.inputs.first().filter(|_| plan.passes_columns()),
        }
    }
    std::iter::successors(Some(plan), |plan| child(plan))
}

/// The plan with dropped columns passed up, and with further `aggregates` computed.
pub fn widened(plan: &Plan, wanted: &[Attr], aggregates: &[(Attr, Expr)]) -> Plan {
    let missing: Vec<Attr> = wanted.iter().filter(|attr| plan.find(attr.id).is_none()).cloned().collect();
    let extended = |inputs: Vec<Plan>, added: Vec<(Attr, Expr)>| {
        let (output, exprs) = plan.output.iter().cloned().zip(plan.exprs.iter().cloned()).chain(added).unzip();
        Plan::new(plan.op.clone(), inputs, exprs, output)
    };
    if missing.is_empty() {
        return plan.clone();
    }
    if let Op::Aggregate { .. } = plan.op {
        return extended(plan.inputs.clone(), aggregates.to_vec());
    }
    let mut inputs = plan.inputs.clone();
    inputs[0] = deep(|| widened(&inputs[0], &missing, aggregates));
    if let Op::Project = plan.op {
        extended(inputs, Plan::passed(&missing).collect())
    } else {
        plan.over(inputs, plan.exprs.clone())
    }
}

/// Whether this is the step by which a join gives new ids to columns that both its sides have.
fn is_renewal(plan: &Plan) -> bool {
    matches!(plan.op, Op::Project)
        && plan.output.len() == plan.inputs[0].output.len()
        && plan.output.iter().zip(&plan.exprs).all(|(attr, expr)| expr.attr().is_some_and(|old| old.name == attr.name))
        && plan.output.iter().zip(&plan.inputs[0].output).any(|(new, old)| new.id != old.id)
}

/// The id under which a column of the plan `origin` reaches `plan`, by the shortest way, and that
/// way's length. It tells the two sides of a self-join apart.
fn trace(
    plan: &Plan,
    origin: u64,
    id: AttrId,
    known: &mut HashMap<u64, Option<(usize, AttrId)>>,
) -> Option<(usize, AttrId)> {
    if plan.id <= origin {
        return (plan.id == origin).then_some((0, id));
    }
    if !known.contains_key(&plan.id) {
        let nearest = plan
            .inputs
            .iter()
            .filter_map(|input| deep(|| trace(input, origin, id, known)))
            .min_by_key(|(steps, _)| *steps);
        let passed = nearest.and_then(|(steps, id)| match plan.find(id) {
            None if is_renewal(plan) => {
                plan.inputs[0].output.iter().position(|attr| attr.id == id).map(|at| (steps, plan.output[at].id))
            }
            found => found.map(|_| (steps + usize::from(!is_renewal(plan)), id)),
        });
        known.insert(plan.id, passed);
    }
    known[&plan.id]
}

fn outer_column(attr: &Attr) -> Expr {
    Expr::new(Kind::Outer(attr.clone()), Vec::new(), attr.data_type.clone(), attr.nullable)
}

impl Resolver<'_> {
    pub(super) fn named(&mut self, parts: &[String]) -> Result<Expr> {
        let Some((expr, used)) = self.first_parts(parts)? else {
            let names = self.input.visible().into_iter().map(|attr| attr.name.clone());
            let condition = if self.input.output.is_empty() {
                "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION"
            } else {
                "UNRESOLVED_COLUMN.WITH_SUGGESTION"
            };
            fail!(
                Analysis,
                condition,
                "There is no column `{}`.{}",
                parts.join("`.`"),
                nearest(&parts.join("."), names)
            )
        };
        self.fields_of(expr, &parts[used..])
    }

    fn fields_of(&mut self, expr: Expr, names: &[String]) -> Result<Expr> {
        names.iter().try_fold(expr, |expr, name| self.part(expr, Expr::literal(name.as_str(), DataType::String)))
    }

    fn first_parts(&mut self, parts: &[String]) -> Result<Option<(Expr, usize)>> {
        let settings = &self.analyzer.settings;
        if let Some((_, variable)) = self.variables.iter().rfind(|(name, _)| settings.same_name(name, &parts[0])) {
            return Ok(Some((variable.clone(), 1)));
        }
        let alias = || {
            self.aliases
                .iter()
                .rfind(|(attr, _)| settings.same_name(&attr.name, &parts[0]))
                .map(|(_, expr)| (expr.clone(), 1))
        };
        let own = || Ok(find(&self.input.output, parts, settings)?.map(|(attr, used)| (Expr::column(attr), used)));
        if let Some(found) = if self.aliases_first {
            alias().map_or_else(own, |found| Result::Ok(Some(found)))?
        } else {
            own()?.or_else(alias)
        } {
            return Ok(Some(found));
        }
        for plan in below(&self.input).skip(1).take_while(|_| self.reaches) {
            if let Some((attr, used)) = find(&plan.output, parts, settings)? {
                self.wanted.push(attr.clone());
                return Ok(Some((Expr::column(attr), used)));
            }
        }
        self.enclosing_column(parts)
    }

    fn enclosing_column(&self, parts: &[String]) -> Result<Option<(Expr, usize)>> {
        let found = self
            .analyzer
            .enclosing
            .iter()
            .rev()
            .find_map(|plan| find(&plan.output, parts, &self.analyzer.settings).transpose());
        Ok(found.transpose()?.map(|(attr, used)| (outer_column(attr), used)))
    }

    pub(super) fn outer(&mut self, term: &Term) -> Result<Expr> {
        let found = match &term.form {
            Form::Name(parts) => self.enclosing_column(parts)?.map(|(expr, used)| self.fields_of(expr, &parts[used..])),
            Form::Bound(attr, _) => self
                .analyzer
                .enclosing
                .iter()
                .rev()
                .find_map(|plan| plan.find(attr.id))
                .map(|attr| Ok(outer_column(attr))),
            _ => return self.resolve(term),
        };
        match found {
            Some(expr) => expr,
            None if self.analyzer.enclosing.is_empty() => {
                fail!(
                    Analysis,
                    UNRESOLVED_OUTER,
                    "{} is an outer column, so this DataFrame can only be a subquery or the right side of a lateral \
                     join.",
                    self.display(term)
                )
            }
            None => self.resolve(term),
        }
    }

    pub(super) fn bound(&mut self, attr: &Attr, origin: u64) -> Result<Expr> {
        let id = trace(&self.input, origin, attr.id, &mut HashMap::new()).map_or(attr.id, |(_, id)| id);
        if let Some(found) = self.input.find(id) {
            return Ok(Expr::column(found));
        }
        if let Some(found) = below(&self.input).take_while(|_| self.reaches).find_map(|plan| plan.find(id)) {
            self.wanted.push(found.clone());
            return Ok(Expr::column(found));
        }
        let alias = self.aliases.iter().find(|(own, _)| own.id == id).map(|(_, expr)| expr.clone());
        alias
            .or_else(|| self.analyzer.enclosing.iter().rev().find_map(|plan| plan.find(id)).map(outer_column))
            .ok_or_else(|| {
                let same_name = self.input.output.iter().any(|own| own.name == attr.name);
                let condition = if same_name {
                    "MISSING_ATTRIBUTES.RESOLVED_ATTRIBUTE_APPEAR_IN_OPERATION"
                } else {
                    "MISSING_ATTRIBUTES.RESOLVED_ATTRIBUTE_MISSING_FROM_INPUT"
                };
                error!(
                    Analysis,
                    condition,
                    "The column `{0}` was taken from another DataFrame, or has been replaced. Use col(\"{0}\") for \
                     the one of this DataFrame.",
                    attr.name
                )
            })
    }

    /// A name or a star as a term that means this input's columns wherever it is used.
    pub fn bind_to_input(&mut self, term: &Term) -> Result<Term> {
        let origin = self.input.id;
        let bound = |attr: &Attr| Term::leaf(Form::Bound(attr.clone(), origin));
        match &term.form {
            Form::Star(qualifier, _) if qualifier.is_empty() => {
                Ok(Term::new(term.form.clone(), self.input.visible().iter().map(bound).collect()))
            }
            Form::Name(parts) if let Some((attr, used)) = find(&self.input.output, parts, &self.analyzer.settings)? => {
                let column = bound(&attr.with(|column| column.field.name = parts[used - 1].as_str().into()));
                let field =
                    parts[used..].iter().fold(column, |whole, name| Term::call("[]", vec![whole, Term::text(name)]));
                self.resolve(&field)?;
                Ok(if used < parts.len() { field.alias(&parts[parts.len() - 1]) } else { field })
            }
            _ => self.resolve_all(std::slice::from_ref(term)).map(|_| term.clone()),
        }
    }

    pub fn expand_stars(&mut self, terms: &[Term]) -> Result<Vec<Term>> {
        let mut expanded = Vec::with_capacity(terms.len());
        for term in terms {
            let Form::Star(qualifier, excepted) = &term.form else {
                expanded.push(term.clone());
                continue;
            };
            if !term.args.is_empty() {
                expanded.extend(term.args.iter().cloned());
                continue;
            }
            let (settings, columns) = (&self.analyzer.settings, self.star(qualifier)?);
            if let Some(absent) =
                excepted.iter().find(|name| !columns.iter().any(|(own, _)| settings.same_name(own, name)))
            {
                fail!(
                    Analysis,
                    "UNRESOLVED_COLUMN.WITH_SUGGESTION",
                    "There is no column `{absent}` to leave out.{}",
                    nearest(absent, columns.iter().map(|column| &column.0))
                );
            }
            expanded.extend(
                columns
                    .into_iter()
                    .filter(|(own, _)| !excepted.iter().any(|name| settings.same_name(own, name)))
                    .map(|(_, term)| term),
            );
        }
        Ok(expanded)
    }

    /// The columns of a table, or the fields of a struct.
    fn star(&mut self, qualifier: &[String]) -> Result<Vec<(String, Term)>> {
        let belongs = |attr: &&Attr| {
            (!attr.hidden || !qualifier.is_empty()) && is_qualified_by(attr, qualifier, &self.analyzer.settings)
        };
        let mut seen = hashbrown::HashSet::new();
        let attrs = self.input.output.iter().filter(belongs).filter(|attr| seen.insert(attr.id) || !attr.hidden);
        let columns: Vec<_> = attrs.map(|attr| (attr.name.to_string(), Expr::column(attr).into())).collect();
        if !columns.is_empty() || qualifier.is_empty() {
            return Ok(columns);
        }
        let record = self.named(qualifier).map_err(|_| {
            error!(
                Analysis,
                "CANNOT_RESOLVE_STAR_EXPAND",
                "There is no table or struct `{}` to take * of.",
                qualifier.join(".")
            )
        })?;
        let DataType::Struct(fields) = &record.data_type else {
            fail!(
                Analysis,
                "INVALID_STAR_EXPANSION",
                "Only a struct has a *, and `{}` is {}.",
                qualifier.join("."),
                record.data_type
            )
        };
        fields
            .iter()
            .enumerate()
            .map(|(at, field)| {
                Ok((field.name.to_string(), Term::from(self.field(record.clone(), at)?).alias(&field.name)))
            })
            .collect()
    }
}
