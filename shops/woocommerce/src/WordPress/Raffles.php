<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

use Flashgate\Outage;
use Flashgate\Outcome;
use Flashgate\Refusal;
use Flashgate\SalesApi;

/** Reads what each raffle has brought its entrants, and tells them by email. */
final class Raffles
{
    /** Together they stay within a job's time. */
    private const READ_SECONDS = 5;
    private const SEND_SECONDS = 15;
    /** Below the job's interval, so that no run finds a raffle not quite due. */
    private const READ_AGAIN_SECONDS = 30;
    private const SEND_AGAIN_SECONDS = 300;

    public function __construct(private readonly SalesApi $api, private readonly DropTable $drops, private readonly RaffleTable $table)
    {
    }

    public function attach(): void
    {
        add_filter('woocommerce_email_classes', static fn (array $emails): array
            => $emails + [RaffleWonEmail::ID => new RaffleWonEmail(), RaffleLostEmail::ID => new RaffleLostEmail()]);
        add_action(Jobs::RAFFLES, function (): void {
            Jobs::work($this->readPage(...), self::READ_SECONDS);
            if (Jobs::work($this->sendEmail(...), self::SEND_SECONDS)) {
                Jobs::goOn(Jobs::RAFFLES);
            }
            $this->table->sweep();
        });
    }

    /** The emails are stored before the cursor moves on, so a run that is cut short loses none. */
    private function readPage(): bool
    {
        [$sale, $after] = $this->table->nextRaffle(time()) ?? [null, ''];
        if ($sale === null) {
            return false;
        }
        [$drop, $later] = [$this->drops->find($sale), time() + self::READ_AGAIN_SECONDS];
        // A drop that is not found is about to be saved, or could not be read.
        $isOver = $drop !== null && ($drop->plan->entriesOpenAt === null || ($drop->ended && $drop->declared === '')
            || time() > $drop->plan->endsAt + WEEK_IN_SECONDS);
        $this->table->note($sale, $after, $isOver ? null : $later);
        if ($isOver || $drop === null) {
            return true;
        }
        try {
            $page = $this->api->outcomes($sale, $after);
        } catch (Refusal | Outage $failure) {
            Jobs::log("Raffle $sale", $failure->getMessage());
            return $failure instanceof Refusal; // each further raffle would wait out the same time-out
        }
        $this->table->queue($sale, $page->list, time(), time() + WEEK_IN_SECONDS);
        $this->table->note($sale, $page->after, $page->done ? null : ($page->more ? time() : $later));
        return true;
    }

    /** An email that fails is due again later, and holds up no other. */
    private function sendEmail(): bool
    {
        $outcome = $this->table->takeEmail(time(), time() + self::SEND_AGAIN_SECONDS);
        if ($outcome === null) {
            return false;
        }
        try {
            $this->tell($outcome);
            $this->table->finishEmail($outcome);
        } catch (\Throwable $failure) {
            Jobs::log("The email to customer $outcome->customer", $failure->getMessage());
        }
        return true;
    }

    /** A loss is told also if the product or its variation has been deleted. A win could then no longer be paid. */
    private function tell(Outcome $outcome): void
    {
        [$product, $isLoss] = [wc_get_product($outcome->product), $outcome->payBy === null];
        if ($product || $isLoss) {
            $email = WC()->mailer()->get_emails()[$isLoss ? RaffleLostEmail::ID : RaffleWonEmail::ID] ?? null;
            $email?->tell($outcome, $product ? Products::plain($product->get_name()) : $this->table->titleOf($outcome));
        }
    }
}
